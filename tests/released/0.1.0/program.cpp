// A program written against release 0.1.0, which uses its whole public API. It must build and pass with no edit
// but the changelog's upgrade steps. Its argument is this folder.
#include <elsewise/answer.h>
#include <elsewise/audit.h>
#include <elsewise/check.h>
#include <elsewise/csv.h>
#include <elsewise/description.h>
#include <elsewise/error.h>
#include <elsewise/evaluation.h>
#include <elsewise/explainer.h>
#include <elsewise/model.h>
#include <elsewise/options.h>
#include <elsewise/report.h>
#include <elsewise/rules.h>
#include <elsewise/table.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <source_location>
#include <sstream>

namespace {

using namespace elsewise;
using Names = std::vector<std::string>;
using std::filesystem::path;

void expect(bool holds, std::source_location place = std::source_location::current()) {
  if (!holds) throw std::logic_error("line " + std::to_string(place.line()) + " no longer holds");
}

template <class Write>
bool writes(std::string_view words, const Write& write) {
  std::ostringstream out;
  write(out);
  return out.str().find(words) != std::string::npos;
}

/// Every field is given by its place, so a new one anywhere but at the end shows.
void initialise_by_place() {
  const auto [low, high] = Range{1, 2};
  const auto [value, percent] = Amount{20, true};
  const auto [up, down] = Cost{3, 0.5};
  expect(low < high && value == 20 && percent && up > down);

  const FeatureRules feature{"label",
                             "unit",
                             FeatureType::whole,
                             Direction::down,
                             Cost{},
                             Amount{1},
                             Amount{2},
                             3,
                             4,
                             5,
                             {6},
                             {"a"},
                             std::map<std::string, Names>{{"a", {"b"}}},
                             Names{"c"}};
  expect(feature.label == "label" && feature.unit == "unit" && feature.type == FeatureType::whole &&
         feature.direction == Direction::down && feature.cost.up == 1);
  expect(feature.max_increase.value_or(Amount{}).value == 1 && feature.max_decrease.value_or(Amount{}).value == 2);
  expect(feature.min == 3 && feature.max == 4 && feature.step == 5 && feature.special.at(0) == 6);
  expect(feature.order == Names{"a"} && feature.moves.has_value() && feature.allowed == Names{"c"});
  const OneHot group{"region", {"north"}, "west"};
  expect(group.name == "region" && group.columns == Names{"north"} && group.dropped == "west");
  const Link link{{{"a", 1}}, true, 0, 9};
  expect(link.terms.at("a") == 1 && link.on_changes && link.min == 0 && link.max == 9);
  const Rules rules{2,     {"a"},    Names{"b"}, Scale::mad, {{"c", feature}}, {group}, {link},
                    {"d"}, "source", {{"e", 7}}, "text"};
  expect(rules.max_changes == 2 && rules.frozen == Names{"a"} && rules.actionable == Names{"b"} &&
         rules.scale == Scale::mad);
  expect(rules.features.contains("c") && rules.one_hot.size() == 1 && rules.links.size() == 1);
  expect(rules.category_columns == Names{"d"} && rules.source == "source" && rules.lines.at("e") == 7 &&
         rules.text == "text");

  const Options options{"yes",
                        ModelOutput::logit,
                        0.7,
                        Method::live,
                        Norm::infinity,
                        true,
                        2,
                        3,
                        LofLimit{false, 1.2, 9, Norm::one},
                        4,
                        false,
                        true,
                        0.05,
                        6,
                        7,
                        8,
                        [](std::size_t) {},
                        [](double) {},
                        [] { return 9.0; }};
  expect(options.target == "yes" && options.model_output == ModelOutput::logit && options.threshold == 0.7);
  expect(options.method == Method::live && options.norm == Norm::infinity && options.continuous &&
         options.max_changes == 2);
  expect(!options.lof.enabled && options.lof.max == 1.2 && options.lof.neighbors == 9 && options.lof.norm == Norm::one);
  expect(options.options == 3 && options.polytopes == 4 && !options.prove && options.ranges && options.gap == 0.05);
  expect(options.time_limit == 6 && options.threads == 7 && options.seed == 8 && options.clock() == 9);
  expect(options.progress != nullptr && options.training_progress != nullptr);

  const CsvFormat format{';', ',', "latin1", {"a"}};
  expect(format.separator == ';' && format.decimal == ',' && format.encoding == "latin1" &&
         format.expected == Names{"a"});
  const MatrixColumns columns{{"a"}, {"b"}};
  expect(columns.features == Names{"a"} && columns.shared_with == Names{"b"});
}

void initialise_results_by_place() {
  const Change change{"a", Value{1.0}, Value{"own"}, Range{1, 2}};
  expect(change.feature == "a" && std::get<double>(change.from) == 1 && std::get<std::string>(change.to) == "own" &&
         change.range.has_value());
  const Explanation result{Status::bad_row, "yes", true, 0.1, 0.2, {}, {"id"}, "note"};
  expect(result.status == Status::bad_row && result.target == "yes" && result.is_interval && result.before == 0.1);
  expect(result.lower_bound == 0.2 && result.answers.empty() && result.other_cells == Names{"id"} &&
         result.note == "note");
  const Audit audit{"by", {Audit::Figure{"group", "gap", "item", "detail", 1, 2, 0.5, Range{0.1, 0.9}}}};
  const Audit::Figure& figure = audit.figures.at(0);
  expect(audit.by == "by" && figure.group == "group" && figure.section == "gap" && figure.item == "item" &&
         figure.detail == "detail");
  expect(figure.count == 1 && figure.total == 2 && figure.value == 0.5 && figure.interval.has_value() &&
         figure.is_significant());
  const Check check{{Check::Verdict{1, 2, true, "note"}}, 3, {"model"}};
  const Check::Verdict& verdict = check.verdicts.at(0);
  expect(verdict.row == 1 && verdict.option == 2 && verdict.passed && verdict.note == "note");
  expect(check.without_answer == 3 && check.changed == Names{"model"});
  const Evaluation figures{"method", "rules", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  expect(figures.method == "method" && figures.rules == "rules" && figures.rows == 1 && figures.answered == 2 &&
         figures.distance == 3);
  expect(figures.changes == 4 && figures.outliers == 5 && figures.seconds == 6 && figures.setup_seconds == 7 &&
         figures.gap == 8);
  expect(figures.alpha == 9 && figures.beta == 10 && figures.gamma == 11 && figures.delta == 12);
  const Description::Feature given{"a", FeatureType::number, 1, 2, {"level"}, Histogram{3, 4, {5}}, "label", "unit"};
  const Description whole{{given}, {"class"}, {"layer"}, 6, 7, Rules{}, {"column"}, Hashes{"m", "d", "r"}};
  const Description::Feature& feature = whole.features.at(0);
  expect(feature.name == "a" && feature.type == FeatureType::number && feature.low == 1 && feature.high == 2 &&
         feature.levels == Names{"level"});
  expect(feature.histogram.low == 3 && feature.histogram.high == 4 && feature.histogram.counts.at(0) == 5 &&
         feature.label == "label" && feature.unit == "unit");
  expect(whole.classes == Names{"class"} && whole.layers == Names{"layer"} && whole.rows == 6 &&
         whole.distinct_rows == 7);
  expect(whole.rules.scale == Scale::range && whole.columns == Names{"column"} && whole.numbers() == Names{"a"});
  expect(whole.sha256.model == "m" && whole.sha256.data == "d" && whole.sha256.rules == "r");
  const SavedAnswers saved{nullptr, 1, Options{}, Rules{}, {"a"}, whole.sha256};
  expect(saved.claims == nullptr && saved.lines == 1 && saved.features == Names{"a"} && saved.sha256.has_value());
}

void use_names() {
  for (const Method method : {Method::search, Method::observed, Method::live, Method::mip, Method::cadex, Method::fimap,
                              Method::pgd, Method::grace}) {
    expect(method_named(name(method)) == method);
  }
  std::string statuses;
  for (const Status status :
       {Status::already, Status::found, Status::optimal, Status::impossible, Status::not_found, Status::bad_row}) {
    statuses.append(name(status)).append(" ");
  }
  expect(statuses == "already found optimal impossible not_found bad_row ");
  expect(format_of("a.csv") == Format::csv && format_of("a.html") == Format::html && !version().empty());
  try {
    parse_rules("frozen = ", "my rules");
    expect(false);
  } catch (const InputError& error) {
    expect(std::string_view(static_cast<const std::runtime_error&>(error).what()).starts_with("my rules"));
  }
}

void use_a_callback() {
  Table data({"a", "kind"}, "mine");
  for (std::size_t i = 0; i < 40; ++i) data.add_row(Names{std::to_string(i), i % 2 == 0 ? "x" : "y"}, i + 2);
  expect(data.source() == "mine" && data.columns().size() == 2 && data.size() == 40);
  expect(data.width(0) == 2 && data.line(1) == 3 && data.cell(1, 1) == "y");
  const Callback callback{{Callback::Column{"a", false, false}, {"kind", true, false}},
                          {"no", "yes"},
                          ModelOutput::value,
                          [](std::span<const Callback::Values> columns, std::span<double> outputs) {
                            const auto& [numbers, texts] = columns[0];
                            expect(texts.empty());
                            for (std::size_t i = 0; i < outputs.size(); ++i)
                              outputs[i] = numbers[i] + (columns[1].texts[i] == "x" ? 1 : 0);
                          }};
  const Rules rules{.frozen = {"kind"}, .features = {{"a", {.direction = Direction::up}}}};
  const Explainer explainer(make_model(callback), data, rules, {}, make_model(callback));
  Table rows({"a", "kind"});
  rows.add_row(Names{"4", "x"});
  const auto results = explainer.explain(rows, {.target = "20.5..", .lof = {.enabled = false}});
  expect(results.at(0).is_interval && results.at(0).answers.at(0).cells == Names{"20", "x"});
}

void use_the_writers(const Explainer& explainer, const Table& rows, const Options& options,
                     const std::vector<Explanation>& results) {
  const Description description = explainer.describe();
  for (const Format format : {Format::text, Format::csv, Format::json, Format::html}) {
    expect(
        writes("optimal", [&](std::ostream& out) { write_answers(out, format, description, options, rows, results); }));
  }
  expect(writes("cf_status", [&](std::ostream& out) {
    const std::unique_ptr<AnswerWriter> writer =
        AnswerWriter::make(out, Format::csv, description, options, rows.columns());
    writer->write(rows, results);
    writer->finish();
  }));
  expect(sentences(description, options, results.at(0)).size() == 2);
  expect(writes("savings", [&](std::ostream& out) { write_description(out, description); }));
  expect(writes("# ", [&](std::ostream& out) { write_starter_rules(out, description); }));
  const Options plain{.target = "approved", .lof = {.enabled = false}};
  for (const MipFormat format : {MipFormat::lp, MipFormat::mps}) {
    expect(writes("amount", [&](std::ostream& out) { explainer.write_mip(out, format, rows, plain); }));
  }
  const std::vector<Evaluation> evaluations{explainer.evaluate(rows, plain)};
  expect(evaluations.at(0).rows == 4 && evaluations.at(0).answered == 1);
  expect(writes("search", [&](std::ostream& out) { write_evaluations(out, Format::csv, evaluations); }));
  const Audit audit = explainer.audit(all_at_once(rows), "housing", plain);
  expect(writes("housing", [&](std::ostream& out) { write_audit(out, Format::json, description, plain, audit); }));
}

void use_files(const path& folder) {
  const std::shared_ptr<const Model> model = load_model(folder / "model.onnx");
  expect(input_names(*model).size() == 8 && stated_output(*model) == ModelOutput::probability);
  const Table data = read_csv(folder / "data.csv", {.separator = ','});
  expect(Explainer(load_model(folder / "model.onnx", {"yes", "no"}), data).describe().classes == Names{"yes", "no"});
  Rules rules = read_rules(folder / "rules.toml", "UTF-8");
  rules.infer = false;
  const Explainer explainer(model, data, rules);
  const CsvStream stream = stream_csv(folder / "rows.csv");
  const Batches batches = stream.batches;
  const Table rows = batches().value_or(Table({}));
  expect(stream.rows == 5 && stream.columns == rows.columns() && !batches().has_value());

  std::size_t finished = 0;
  const Options options{
      .target = "approved", .options = 2, .prove = true, .ranges = true, .progress = [&](std::size_t done) {
        finished = done;
      }};
  const std::vector<Explanation> results = explainer.explain(rows, options);
  const Answer& answer = results.at(0).answers.at(0);
  expect(finished == 5 && results.at(4).status == Status::already && answer.status == Status::optimal);
  expect(std::abs(answer.distance - 1.0 / 3) < 1e-9 && answer.lower_bound > 0.32 && answer.after > 0.5 &&
         answer.lof < 1.5);
  expect(answer.changes.at(0).feature == "savings" && answer.changes.at(0).to == Value{"small"});
  use_the_writers(explainer, rows, options, results);

  const SavedAnswers json = read_answers(folder / "answers.json", CsvFormat{});
  expect(json.options.threshold == 0.6 && json.rules.max_changes == 4);
  for (const Check& check : {explainer.check(rows, json, json.options),
                             explainer.check(rows, saved_answers(read_csv(folder / "answers.csv")), options)}) {
    expect(check.verdicts.size() == 9 && std::ranges::all_of(check.verdicts, &Check::Verdict::passed) &&
           check.changed.empty());
    expect(writes("passed", [&](std::ostream& out) { write_check(out, Format::json, check); }));
  }
}

}  // namespace

int main(int count, char** words) {
  try {
    initialise_by_place();
    initialise_results_by_place();
    use_names();
    use_a_callback();
    use_files(count > 1 ? words[1] : ".");
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return 0;
}
