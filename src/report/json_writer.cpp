#include <cmath>
#include <optional>
#include <utility>

#include "report/answer_writers.h"
#include "report/cautions.h"
#include "report/json.h"
#include "report/page.h"
#include "report/wording.h"

namespace elsewise {
namespace {

Json to_json(const Work& work) {
  return {{"passes", work.passes}, {"nodes", work.nodes}, {"lof_queries", work.lof_queries}};
}

/// The page, whose `description` is not null, also gets each change in words.
Json to_json(const Answer& answer, std::span<const Change> all, const Description* description) {
  Json changes = Json::array();
  for (const Change& change : all) {
    changes.push_back(change_json(change));
    if (change.further) changes.back()["further"] = value_json(*change.further);
    if (change.range)
      changes.back()["range"] = {{"min", value_json(change.range->low)}, {"max", value_json(change.range->high)}};
    if (description == nullptr) continue;
    const WordedChange words = worded(*description, answer, change);
    changes.back()["words"] = {{"from", words.from}, {"to", words.to}, {"is_filled", words.is_filled}};
  }
  return changes;
}

Json to_json(const Answer& answer, std::size_t option, const std::string& sentence, const Description* description) {
  return {{"option", option},
          {"status", name(answer.status)},
          {"sentence", sentence},
          {"distance", answer.distance},
          {"lower_bound", answer.lower_bound},
          {"after", answer.after},
          {"lof", or_null(answer.lof)},
          {"changes", to_json(answer, answer.changes, description)},
          {"consequences", to_json(answer, answer.consequences, description)},
          {"cells", answer.cells}};
}

/// What the page draws each change against.
Json distributions(const Description& description) {
  Json all = Json::array();
  for (const auto& feature : description.features) {
    all.push_back({{"name", feature.name},
                   {"label", feature.label},
                   {"unit", feature.unit},
                   {"percent", feature.is_percent},
                   {"levels", feature.levels},
                   {"level_labels", feature.level_labels},
                   {"whole", feature.type == FeatureType::whole},
                   {"low", feature.histogram.low},
                   {"high", feature.histogram.high},
                   {"counts", feature.histogram.counts}});
  }
  return all;
}

/// A row to a line, so that no second copy of all the results is built.
class JsonWriter : public AnswerWriter {
 public:
  JsonWriter(std::ostream& out, bool in_page, Description description, Options options,
             const std::vector<std::string>& columns)
      : out_(out), in_page_(in_page), description_(std::move(description)), options_(std::move(options)) {
    Json start = run_record(description_, options_);
    start["columns"] = columns;
    if (in_page_) {
      open_page(out_, Page::answers);
      start["features"] = distributions(description_);
      start["cautions"] = cautions(description_, options_);
    }
    std::string text = text_of(start);
    text.pop_back();
    out_ << text << R"(,"rows":[)";
  }

  void finish() override {
    out_ << "\n],\"criterion\":" << text_of(criterion_) << "}\n";
    if (in_page_) close_page(out_, Page::answers);
  }

 private:
  void write_row(std::size_t number, const Table& rows, std::size_t row, const Explanation& result) override {
    const std::vector<std::string> said = sentences(description_, options_, result);
    if (criterion_.empty()) criterion_ = result.criterion;
    Json cells = Json::array();
    for (std::size_t c = 0; c < std::max(rows.width(row), rows.columns().size()); ++c)
      cells.push_back(rows.cell(row, c));
    Json answers = Json::array();
    for (const Answer& answer : result.answers)
      answers.push_back(to_json(answer, answers.size() + 1, said[answers.size()], in_page_ ? &description_ : nullptr));
    Json line{{"row", number},
              {"status", name(result.status)},
              {"sentence", said.front()},
              {"target", result.before ? Json(result.target) : Json()},
              {"before", or_null(result.before)},
              {"lower_bound", std::isinf(result.lower_bound) ? Json() : Json(result.lower_bound)},
              {"note", result.note},
              {"broken_policies", result.broken_policies},
              {"rejected_by", result.rejected_by},
              {"stop_reason", name(result.stop_reason)},
              {"work", to_json(result.work)},
              {"cells", cells},
              {"answers", answers}};
    if (in_page_) line.update({{"is_interval", result.is_interval}, {"other_cells", result.other_cells}});
    out_ << (number == 0 ? "\n" : ",\n") << text_of(line);
  }

  [[nodiscard]] std::string text_of(const Json& json) const { return in_page_ ? for_page(dump(json)) : dump(json); }

  std::ostream& out_;
  bool in_page_;
  Description description_;
  Options options_;
  std::string criterion_;
};

}  // namespace

std::unique_ptr<AnswerWriter> json_writer(std::ostream& out, Format format, const Description& description,
                                          const Options& options, const std::vector<std::string>& columns) {
  return std::make_unique<JsonWriter>(out, format == Format::html, description, options, columns);
}

}  // namespace elsewise
