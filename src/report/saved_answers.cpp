#include <fmt/format.h>

#include <cmath>

#include "elsewise/error.h"
#include "elsewise/report.h"
#include "report/csv_cells.h"
#include "report/json.h"
#include "table/cell.h"
#include "table/file.h"
#include "table/names.h"

namespace elsewise {
namespace {

/// Above any row's number, and within an int.
constexpr double kLargestCount = 2e9;

/// One line of a table of answers.
class AnswerLine {
 public:
  AnswerLine(const Table& table, std::size_t row) : table_(table), row_(row) {}

  [[nodiscard]] SavedAnswers::Claim claim() const {
    SavedAnswers::Claim claim;
    claim.row = count("cf_row");
    if (!claim.row && find_name("cf_row", table_.columns())) refuse("cf_row", "the row's number is missing");
    claim.option = static_cast<int>(count("cf_option").value_or(1));
    claim.is_empty = !has_answer(cell("cf_status"));
    claim.distance = number("cf_distance");
    for (const std::string& column : table_.columns()) {
      if (!column.starts_with("cf_min_")) continue;
      const std::string feature = column.substr(std::string_view("cf_min_").size());
      const auto low = number(column);
      const auto high = number("cf_max_" + feature);
      if (low.has_value() != high.has_value()) refuse(column, "a range needs both its ends");
      if (low && high) claim.changes.push_back({feature, {}, {}, Range{*low, *high}});
    }
    return claim;
  }

 private:
  static bool has_answer(std::string_view status) {
    return status == name(Status::already) || status == name(Status::found) || status == name(Status::optimal);
  }

  [[noreturn]] void refuse(std::string_view column, std::string_view why) const {
    throw InputError(fmt::format("{}, column \"{}\": {}", place(table_, row_), column, why));
  }

  [[nodiscard]] std::string_view cell(std::string_view column) const {
    const auto found = find_name(column, table_.columns());
    return found ? trim(table_.cell(row_, *found)) : "";
  }

  [[nodiscard]] std::optional<double> number(std::string_view column) const {
    const auto value = parse_number(cell(column));
    if (!value && !is_missing_number(cell(column))) refuse(column, not_a_number(cell(column)));
    return value;
  }

  [[nodiscard]] std::optional<std::size_t> count(std::string_view column) const {
    const auto value = number(column);
    if (!value) return std::nullopt;
    if (*value < 0 || *value > kLargestCount || *value != std::floor(*value))
      refuse(column, "this must be a whole number from 0");
    return static_cast<std::size_t>(*value);
  }

  const Table& table_;
  std::size_t row_;
};

Value value_in(const Json& value) { return value.is_string() ? Value(value.get<std::string>()) : value.get<double>(); }

void add_json_answer(const Json& row, const Json& answer, SavedAnswers& saved) {
  SavedAnswers::Claim& claim = saved.claims.emplace_back();
  if (!row.at("row").is_number_unsigned()) throw InputError("a row's number must be a whole number from 0");
  claim.row = row.at("row").get<std::size_t>();
  claim.is_empty = answer.is_null();
  std::vector<std::string> cells;
  if (!claim.is_empty) {
    claim.option = answer.at("option").get<int>();
    claim.target = row.at("target").get<std::string>();
    claim.distance = answer.at("distance").get<double>();
    claim.lists_changes = true;
    for (const Json& change : answer.at("changes")) {
      claim.changes.push_back(
          {change.at("feature").get<std::string>(), value_in(change.at("from")), value_in(change.at("to")), {}});
      if (change.contains("range")) {
        const Json& range = change.at("range");
        claim.changes.back().range = Range{range.at("min").get<double>(), range.at("max").get<double>()};
      }
    }
    for (const Json& cell : answer.at("cells"))
      cells.push_back(cell.is_number() ? dump(cell) : cell.get<std::string>());
  }
  saved.cells.add_row(cells);
}

SavedAnswers read_json_answers(const std::filesystem::path& path) {
  const std::string text = read_text(path);
  try {
    const Json json = Json::parse(text);
    SavedAnswers saved;
    read_run_record(json, path.string(), saved);
    saved.cells = Table(json.at("columns").get<std::vector<std::string>>(), path.string());
    for (const Json& row : json.at("rows")) {
      for (const Json& answer : row.at("answers")) add_json_answer(row, answer, saved);
      if (row.at("answers").empty()) add_json_answer(row, nullptr, saved);
    }
    return saved;
  } catch (const Json::exception& error) {
    const std::string_view why = error.what();
    throw InputError(fmt::format("{}: not a file of answers: {}", path.string(), why.substr(why.find(' ') + 1)));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

Table without_guards(const Table& file) {
  std::vector<std::string> cells;
  for (const std::string& name : file.columns()) cells.emplace_back(unguarded(name));
  Table table(cells, file.source());
  for (std::size_t row = 0; row < file.size(); ++row) {
    cells.clear();
    for (std::size_t c = 0; c < file.width(row); ++c) cells.emplace_back(unguarded(file.cell(row, c)));
    table.add_row(cells, file.line(row));
  }
  return table;
}

}  // namespace

SavedAnswers saved_answers(const Table& table) {
  SavedAnswers saved;
  saved.cells = table;
  for (std::size_t row = 0; row < table.size(); ++row) saved.claims.push_back(AnswerLine(table, row).claim());
  return saved;
}

SavedAnswers read_answers(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".html")
    throw InputError(fmt::format("{}: a page cannot be checked; save the answers as .json", path.string()));
  return extension == ".json" ? read_json_answers(path) : saved_answers(without_guards(read_csv(path)));
}

}  // namespace elsewise
