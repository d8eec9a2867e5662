#include <nlohmann/json.hpp>

#include <cmath>
#include <optional>

#include "report/writers.h"

namespace elsewise {
namespace {

using Json = nlohmann::ordered_json;

/// The version of docs/answers.schema.json.
constexpr int kFormatVersion = 1;

Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json to_json(const Value& value) {
  const double* number = std::get_if<double>(&value);
  if (number == nullptr) return std::get<std::string>(value);
  const bool whole = *number == std::floor(*number) && std::abs(*number) < 0x1p53;
  return whole ? Json(static_cast<std::int64_t>(*number)) : Json(*number);
}

Json to_json(const Answer& answer, std::size_t option) {
  Json changes = Json::array();
  for (const Change& change : answer.changes) {
    changes.push_back({{"feature", change.feature}, {"from", to_json(change.from)}, {"to", to_json(change.to)}});
    if (change.range)
      changes.back()["range"] = {{"min", to_json(change.range->low)}, {"max", to_json(change.range->high)}};
  }
  return {{"option", option},
          {"status", name(answer.status)},
          {"distance", answer.distance},
          {"lower_bound", answer.lower_bound},
          {"after", answer.after},
          {"lof", or_null(answer.lof)},
          {"changes", changes},
          {"cells", answer.cells}};
}

std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace

void write_json(std::ostream& out, const Table& rows, std::span<const Explanation> results) {
  // A row to a line, so that no second copy of all the results is built.
  out << R"({"format_version":)" << kFormatVersion << R"(,"columns":)" << dump(rows.columns()) << R"(,"rows":[)";
  for (std::size_t row = 0; row < results.size(); ++row) {
    const Explanation& result = results[row];
    Json cells = Json::array();
    for (std::size_t c = 0; c < std::max(rows.width(row), rows.columns().size()); ++c)
      cells.push_back(rows.cell(row, c));
    Json answers = Json::array();
    for (const Answer& answer : result.answers) answers.push_back(to_json(answer, answers.size() + 1));
    out << (row == 0 ? "\n" : ",\n")
        << dump({{"row", row},
                 {"status", name(result.status)},
                 {"target", result.before ? Json(result.target) : Json()},
                 {"before", or_null(result.before)},
                 {"lower_bound", std::isinf(result.lower_bound) ? Json() : Json(result.lower_bound)},
                 {"note", result.note},
                 {"cells", cells},
                 {"answers", answers}});
  }
  out << "\n]}\n";
}

}  // namespace elsewise
