// Numbers as people spell them: 1,5 and 1.234,5 and 1 234 and $1,200 and (7), in the digits of any script. Only a cell
// like 1,234 or 1.234 has two readings, which the rest of its file must settle.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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

  /// Nothing if the cell is missing, or no number.
  [[nodiscard]] std::optional<double> read(std::string_view cell) const;
  /// Whether the user named the cell's text, or its number, as a spelling of a missing cell.
  [[nodiscard]] bool is_named_missing(std::string_view cell) const;
  /// Whether a cell among numbers is missing, in any spelling.
  [[nodiscard]] bool is_missing(std::string_view cell) const;
  /// Why a cell is neither a number nor missing, with the flag that would serve.
  [[nodiscard]] std::string fault(std::string_view cell) const;
  /// To end a message on a cell that may stand for a missing one. Empty if no file gave the table.
  [[nodiscard]] std::string_view missing_hint() const;

 private:
  [[nodiscard]] std::optional<double> value_of(std::string_view cell) const;

  bool is_file_ = false;
  std::optional<Percent> percent_;
  std::vector<std::string> missing_texts_;  ///< Folded.
  std::vector<double> missing_numbers_;
  std::optional<char> decimal_;
  bool is_given_ = false;  ///< By the user, so that a cell with the other mark is no number.
};

}  // namespace elsewise
