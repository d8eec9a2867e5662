#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "elsewise/table.h"
#include "space/features/point.h"
#include "space/features/space.h"
#include "table/number_reader.h"

namespace elsewise {

/// Turns one table's rows into Points, and Points back into cells.
class RowCodec {
 public:
  struct Reading {
    Point point;                       ///< A missing number is NaN, and a missing level is -1.
    std::vector<std::size_t> missing;  ///< The features that are missing, where the model takes that.
    std::string fault;                 ///< Why the row cannot be scored, with its place; empty if it can.
    bool malformed = false;            ///< The fault is worse than an empty or an infinite cell.
  };

  /// Throws InputError if the table lacks a column, or if its numbers are ambiguous.
  RowCodec(const Space& space, const Table& table);

  [[nodiscard]] Reading read(std::size_t row) const;
  /// Why a row of text has two readings, of which `read` gives one; empty if it has not.
  [[nodiscard]] std::string ambiguity(std::size_t row) const;
  /// The row's cells with the values of `to`, where it was read as `from`. Unchanged numbers are copied, unless
  /// a program would not read them as they are spelt. A missing cell in a spelling of the user's own becomes empty,
  /// unless it is filled: `from` then has it as read() gives it.
  [[nodiscard]] std::vector<std::string> write(std::size_t row, const Point& from, const Point& to) const;
  /// The row's cells, with those that the model reads left empty.
  [[nodiscard]] std::vector<std::string> other_cells(std::size_t row) const;
  /// Whether all the cells that the model reads are empty.
  [[nodiscard]] bool is_blank(std::size_t row) const;

 private:
  [[nodiscard]] std::vector<std::string> cells(std::size_t row) const;
  [[nodiscard]] std::optional<int> level_in(std::size_t row, const Category& category) const;
  [[nodiscard]] bool lacks_level(std::size_t row, const Category& category) const;
  double read_number(std::size_t row, std::size_t input, bool may_be_missing, Reading& reading) const;
  int read_level(std::size_t row, const Category& category, Reading& reading) const;
  int read_group(std::size_t row, const Category& group, Reading& reading) const;
  void note_missing(std::size_t row, std::size_t input, Reading& reading) const;
  void note(std::size_t row, const std::string& column, const std::string& why, bool malformed, Reading& reading) const;

  const Space& space_;
  const Table& table_;
  std::vector<std::size_t> places_;  ///< By input of the model.
  NumberReader numbers_;
  /// Each column that repeats one of those, and the one that it repeats.
  std::vector<std::pair<std::size_t, std::size_t>> copies_;
};

}  // namespace elsewise
