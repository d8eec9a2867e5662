// Numbers as people spell them: 1,5 and 1.234,5 and 1 234 and $1,200 and (7), in the digits of any script. Only a cell
// like 1,234 or 1.234 has two readings, which the rest of its file must settle.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "elsewise/table.h"
#include "table/origin.h"

namespace elsewise {

bool looks_like_number(std::string_view cell);

/// Adds what a cell on this line shows of the decimal mark.
void note_marks(std::string_view cell, std::size_t line, MarkEvidence& evidence);

class NumberReader {
 public:
  /// For text that stands alone.
  NumberReader() = default;
  /// Only the `columns` that hold numbers have a say. Throws InputError if they leave a cell ambiguous.
  NumberReader(const Table& table, std::span<const std::size_t> columns);

  [[nodiscard]] std::optional<double> read(std::string_view cell) const;

 private:
  std::optional<char> decimal_;
  bool is_given_ = false;  ///< By the user, so that a cell with the other mark is no number.
};

}  // namespace elsewise
