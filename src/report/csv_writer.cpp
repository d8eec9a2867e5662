#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "elsewise/error.h"
#include "report/writers.h"
#include "table/cell.h"

namespace elsewise {
namespace {

/// Whether a spreadsheet would run the cell, or would after any leading apostrophes were taken off.
bool is_formula(std::string_view cell) {
  if (parse_number(cell)) return false;
  cell.remove_prefix(std::min(cell.size(), cell.find_first_not_of('\'')));
  return !cell.empty() && std::string_view("=+-@\t\r").find(cell.front()) != std::string_view::npos;
}

void write_cell(std::ostream& out, std::string_view cell) {
  const bool quoted = cell.find_first_of(",\"\r\n") != std::string_view::npos || trim(cell) != cell;
  if (quoted) out << '"';
  if (is_formula(cell)) out << '\'';
  for (const char c : cell) {
    if (c == '"') out << c;
    out << c;
  }
  if (quoted) out << '"';
}

void write_line(std::ostream& out, std::vector<std::string> cells, std::span<const std::string> row,
                std::span<const std::string> ranges) {
  cells.insert(cells.end(), row.begin(), row.end());
  cells.insert(cells.end(), ranges.begin(), ranges.end());
  write_csv_line(out, cells);
}

std::string figure(std::optional<double> value) { return value ? spell(*value) : ""; }

std::vector<std::string> range_cells(const Answer& answer, std::span<const std::string> ranged) {
  std::vector<std::string> cells;
  for (const std::string& feature : ranged) {
    const auto change = std::ranges::find(answer.changes, feature, &Change::feature);
    const bool has_range = change != answer.changes.end() && change->range;
    cells.push_back(has_range ? spell(change->range->low) : "");
    cells.push_back(has_range ? spell(change->range->high) : "");
  }
  return cells;
}

}  // namespace

void write_csv_line(std::ostream& out, std::span<const std::string> cells) {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (i > 0) out << ',';
    write_cell(out, cells[i]);
  }
  out << '\n';
}

void write_csv(std::ostream& out, const Table& rows, std::span<const Explanation> results,
               std::span<const std::string> ranged) {
  const std::vector<std::string> header{"cf_row",    "cf_option", "cf_status", "cf_distance", "cf_lower_bound",
                                        "cf_before", "cf_after",  "cf_lof",    "cf_changes",  "cf_note"};
  std::vector<std::string> range_names;
  for (const std::string& feature : ranged)
    range_names.insert(range_names.end(), {"cf_min_" + feature, "cf_max_" + feature});
  for (const std::string& column : rows.columns()) {
    if (std::ranges::count(header, column) + std::ranges::count(range_names, column) == 0) continue;
    throw InputError(fmt::format("{}: the answers have a column \"{}\" of their own; rename or remove this one",
                                 rows.source(), column));
  }
  write_line(out, header, rows.columns(), range_names);
  for (std::size_t row = 0; row < results.size(); ++row) {
    const Explanation& result = results[row];
    if (result.answers.empty()) {
      write_line(out,
                 {std::to_string(row), "", std::string(name(result.status)), "",
                  result.status == Status::not_found ? figure(result.lower_bound) : "", figure(result.before), "", "",
                  "", result.note},
                 result.other_cells, std::vector<std::string>(range_names.size()));
    }
    for (std::size_t option = 0; option < result.answers.size(); ++option) {
      const Answer& answer = result.answers[option];
      write_line(out,
                 {std::to_string(row), std::to_string(option + 1), std::string(name(answer.status)),
                  figure(answer.distance), figure(answer.lower_bound), figure(result.before), figure(answer.after),
                  figure(answer.lof), std::to_string(answer.changes.size()), result.note},
                 answer.cells, range_cells(answer, ranged));
    }
  }
}

}  // namespace elsewise
