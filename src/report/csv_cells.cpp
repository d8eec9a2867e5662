#include "report/csv_cells.h"

#include <algorithm>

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

}  // namespace

void write_csv_line(std::ostream& out, std::span<const std::string> cells) {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (i > 0) out << ',';
    write_cell(out, cells[i]);
  }
  out << '\n';
}

std::string_view unguarded(std::string_view cell) {
  return cell.starts_with('\'') && is_formula(cell.substr(1)) ? cell.substr(1) : cell;
}

}  // namespace elsewise
