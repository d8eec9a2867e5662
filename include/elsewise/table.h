#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace elsewise {

struct Frame;
struct Origin;

/// Named columns of UTF-8 cells. Cells stay text, so that an unchanged one is written back exactly.
class Table {
 public:
  /// `source` names the table in messages.
  explicit Table(std::vector<std::string> columns, std::string source = "table");

  /// Adds a row, even one of the wrong width: that is reported when it is used. `line` is its place in a file.
  void add_row(std::span<const std::string> cells, std::size_t line = 0);

  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] std::size_t size() const { return lines_.size(); }
  [[nodiscard]] std::size_t width(std::size_t row) const { return first_cell_[row + 1] - first_cell_[row]; }
  /// The row's line in its file, or 0.
  [[nodiscard]] std::size_t line(std::size_t row) const { return lines_[row]; }
  /// Empty past the end of a short row.
  [[nodiscard]] std::string_view cell(std::size_t row, std::size_t column) const;

 private:
  friend struct Frame;
  friend struct Origin;

  std::vector<std::string> columns_;
  std::string source_;
  std::shared_ptr<const Origin> origin_;
  std::shared_ptr<Frame> frame_;
  std::string text_;
  std::vector<std::size_t> cell_start_{0};
  std::vector<std::size_t> first_cell_{0};
  std::vector<std::size_t> lines_;
};

/// Gives rows a table at a time, all with the same columns, and then nothing.
using Batches = std::function<std::optional<Table>()>;
/// One table as a single batch.
Batches all_at_once(Table table);

}  // namespace elsewise
