#include "elsewise/table.h"

#include <utility>

namespace elsewise {

Table::Table(std::vector<std::string> columns, std::string source)
    : columns_(std::move(columns)), source_(std::move(source)) {}

void Table::add_row(std::span<const std::string> cells, std::size_t line) {
  for (const auto& cell : cells) {
    text_ += cell;
    cell_start_.push_back(text_.size());
  }
  first_cell_.push_back(cell_start_.size() - 1);
  lines_.push_back(line);
}

std::string_view Table::cell(std::size_t row, std::size_t column) const {
  if (column >= width(row)) return {};
  const std::size_t index = first_cell_[row] + column;
  return std::string_view(text_).substr(cell_start_[index], cell_start_[index + 1] - cell_start_[index]);
}

}  // namespace elsewise
