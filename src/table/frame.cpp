#include "table/frame.h"

#include <memory>

namespace elsewise {

Frame& Frame::attached_to(Table& table) {
  if (!table.frame_) table.frame_ = std::make_shared<Frame>();
  return *table.frame_;
}

bool is_exact(const Table& table, std::size_t column) {
  const Frame* frame = Frame::of(table);
  return frame != nullptr && frame->is_exact[column];
}

bool is_absent(const Table& table, std::size_t row, std::size_t column) {
  return Frame::of(table)->is_absent[row * table.columns().size() + column];
}

void add_row_like(Table& table, const Table& other, std::size_t row, std::span<const std::string> cells) {
  if (const Frame* given = Frame::of(other)) {
    Frame& frame = Frame::attached_to(table);
    frame.is_exact = given->is_exact;
    for (std::size_t column = 0; column < cells.size(); ++column)
      frame.is_absent.push_back(cells[column].empty() && is_absent(other, row, column));
    if (given->faults.contains(row)) frame.faults.emplace(table.size(), given->faults.at(row));
  }
  table.add_row(cells, other.line(row));
}

}  // namespace elsewise
