#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "elsewise/error.h"
#include "elsewise/report.h"
#include "explain/claims.h"
#include "report/csv_cells.h"
#include "report/json.h"
#include "table/cell.h"
#include "table/file.h"
#include "table/json_guard.h"
#include "table/names.h"
#include "table/number_reader.h"
#include "table/origin.h"

namespace elsewise {
namespace {

bool is_count(double value) {
  return value >= 0 && value <= std::numeric_limits<int>::max() && value == std::floor(value);
}

SavedAnswers holding(SavedAnswers saved, SavedAnswers::Claims claims) {
  saved.lines = claims.lines.size();
  saved.claims = std::make_shared<SavedAnswers::Claims>(std::move(claims));
  return saved;
}

/// One line of a table of answers.
class AnswerLine {
 public:
  AnswerLine(const Table& table, const NumberReader& numbers, std::size_t row)
      : table_(table), numbers_(numbers), row_(row) {}

  [[nodiscard]] Claim claim() const {
    Claim claim;
    claim.row = count("cf_row");
    if (!claim.row && find_name("cf_row", table_.columns())) refuse("cf_row", "the row's number is missing");
    claim.option = static_cast<int>(count("cf_option").value_or(1));
    claim.is_empty = !has_answer(cell("cf_status"));
    claim.distance = number("cf_distance");
    claim.before = number("cf_before");
    claim.after = number("cf_after");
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
    const auto value = numbers_.read(cell(column));
    if (!value && !numbers_.is_missing(cell(column))) refuse(column, not_a_number(cell(column)));
    return value;
  }

  [[nodiscard]] std::optional<std::size_t> count(std::string_view column) const {
    const auto value = number(column);
    if (!value) return std::nullopt;
    if (!is_count(*value)) refuse(column, "this must be a whole number from 0");
    return static_cast<std::size_t>(*value);
  }

  const Table& table_;
  const NumberReader& numbers_;
  std::size_t row_;
};

int count_in(const Json& value) {
  if (!value.is_number() || !is_count(value.get<double>()))
    throw InputError(dump(value) + " is not a whole number from 0");
  return value.get<int>();
}

Value value_in(const Json& value) { return value.is_string() ? Value(value.get<std::string>()) : value.get<double>(); }

void add_json_answer(const Json& row, const Json& answer, SavedAnswers::Claims& claims) {
  Claim& claim = claims.lines.emplace_back();
  claim.row = count_in(row.at("row"));
  claim.is_empty = answer.is_null();
  std::vector<std::string> cells;
  if (!claim.is_empty) {
    claim.option = count_in(answer.at("option"));
    claim.target = row.at("target").get<std::string>();
    claim.distance = answer.at("distance").get<double>();
    claim.after = answer.at("after").get<double>();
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
  claims.cells.add_row(cells);
}

SavedAnswers read_json_answers(const std::filesystem::path& path, const std::string& encoding) {
  const std::string text = TextFile(path, encoding, limits::kAnswerBytes).read_all();
  try {
    guard_json(text);
    const Json json = Json::parse(text);
    SavedAnswers saved;
    read_run_record(json, path.string(), saved);
    SavedAnswers::Claims claims{Table(json.at("columns").get<std::vector<std::string>>(), path.string())};
    for (const Json& row : json.at("rows")) {
      for (const Json& answer : row.at("answers")) add_json_answer(row, answer, claims);
      if (row.at("answers").empty()) add_json_answer(row, nullptr, claims);
    }
    return holding(std::move(saved), std::move(claims));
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
  Table table = Origin::table(cells, file.source(), Origin::of(file));
  for (std::size_t row = 0; row < file.size(); ++row) {
    cells.clear();
    for (std::size_t c = 0; c < file.width(row); ++c) cells.emplace_back(unguarded(file.cell(row, c)));
    table.add_row(cells, file.line(row));
  }
  return table;
}

}  // namespace

SavedAnswers saved_answers(const Table& table) {
  SavedAnswers::Claims claims{table};
  std::vector<std::size_t> figures;
  for (std::size_t column = 0; column < table.columns().size(); ++column) {
    if (table.columns()[column].starts_with("cf_")) figures.push_back(column);
  }
  const NumberReader numbers(table, figures);
  for (std::size_t row = 0; row < table.size(); ++row) claims.lines.push_back(AnswerLine(table, numbers, row).claim());
  return holding({}, std::move(claims));
}

SavedAnswers read_answers(const std::filesystem::path& path, CsvFormat format) {
  format.expected.insert(format.expected.end(), {"cf_row", "cf_option", "cf_status"});
  const std::string extension = folded(path.extension().string());
  if (extension == ".html")
    throw InputError(fmt::format("{}: a page cannot be checked; save the answers as .json", path.string()));
  return extension == ".json" ? read_json_answers(path, format.encoding)
                              : saved_answers(without_guards(read_csv(path, format)));
}

}  // namespace elsewise
