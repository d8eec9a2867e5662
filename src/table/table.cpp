#include "elsewise/table.h"

#include <fmt/format.h>

#include <utility>

#include "table/digest.h"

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
  sha256_.clear();
}

std::string Table::sha256() const {
  if (!sha256_.empty()) return sha256_;
  Digest digest;
  const auto add = [&](std::string_view text) { digest.add(fmt::format("{}:", text.size())).add(text); };
  for (const std::string& name : columns_) add(name);
  for (std::size_t row = 0; row < size(); ++row) {
    digest.add("\n");
    for (std::size_t column = 0; column < width(row); ++column) add(cell(row, column));
  }
  return digest.hex();
}

std::string_view Table::cell(std::size_t row, std::size_t column) const {
  if (column >= width(row)) return {};
  const std::size_t index = first_cell_[row] + column;
  return std::string_view(text_).substr(cell_start_[index], cell_start_[index + 1] - cell_start_[index]);
}

Batches all_at_once(Table table) {
  return [left = std::optional(std::move(table))]() mutable { return std::exchange(left, std::nullopt); };
}

}  // namespace elsewise
