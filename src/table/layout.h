#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "elsewise/csv.h"

namespace elsewise {

/// Where a file's table is.
struct Layout {
  char separator = ',';
  std::size_t first_line = 1;  ///< The header's, or else the first row's.
  std::vector<std::string> columns;
  /// A row of this many cells may end in empty ones that belong to no column.
  std::size_t padded_width = 0;
  bool is_ambiguous = false;  ///< Never in what find_layout returns.
  bool has_header = true;

  /// Takes from a row the empty cells that belong to no column.
  void remove_padding(std::vector<std::string>& cells) const;
};

/// From the `head` of a file: the line and the separator that give most of the expected names, or without any, the
/// first line that has the shape of a header. The format's `columns` stand in for a header. Throws InputError.
Layout find_layout(std::string_view head, const std::string& source, const CsvFormat& format);

}  // namespace elsewise
