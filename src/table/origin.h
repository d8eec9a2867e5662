#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "elsewise/csv.h"
#include "elsewise/table.h"

namespace elsewise {

/// What one column's cells show of the decimal mark.
struct MarkEvidence {
  bool point = false;
  bool comma = false;
  // The first cells like 1.234, and like 1,234, which could mean either; with their lines.
  std::string doubtful_point;
  std::string doubtful_comma;
  std::size_t point_line = 0;
  std::size_t comma_line = 0;
};

/// What is known of the whole file that a table's rows came from.
struct Origin {
  std::string sha256;
  std::size_t rows = 0;
  char separator = ',';
  CsvFormat format;  ///< As the user gave it.
  bool has_header = true;
  std::vector<MarkEvidence> marks;
  std::optional<std::size_t> totals_line;  ///< The last line, if it holds totals.

  /// Null if no file gave the table.
  static const std::shared_ptr<const Origin>& of(const Table& table) { return table.origin_; }
  /// An empty table for rows from the file that `origin` describes.
  static Table table(std::vector<std::string> columns, std::string source, std::shared_ptr<const Origin> origin) {
    Table empty(std::move(columns), std::move(source));
    empty.origin_ = std::move(origin);
    return empty;
  }
};

/// That of the file if the table is all of it, and otherwise that of its cells.
std::string sha256_of(const Table& table);

/// The other columns that have this one's name.
std::vector<std::size_t> namesakes(const Table& table, std::size_t column);
/// Whether one of them has other cells, so that the name has two readings.
bool differs_from_a_namesake(const Table& table, std::size_t column);

/// A row's cells, as many as it has.
std::vector<std::string> cells_of(const Table& table, std::size_t row);

}  // namespace elsewise
