// The data as columns, with what has been found in them so far.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "elsewise/suggestions.h"
#include "elsewise/table.h"
#include "space/features/space.h"

namespace elsewise::suggest {

/// A relation that no row breaks is suggested only if chance would break it on this many rows. Independent columns then
/// pass with a probability near 2^-30, which is small even for all the pairs of a thousand columns.
inline constexpr std::size_t kLeastBreaks = 30;

/// A value, and the number of rows that have it.
struct ValueCount {
  double value;
  std::size_t rows;
};

struct Column {
  std::string name;
  std::optional<std::size_t> number;  ///< Its place among the Space's numbers. A category has none.
  std::vector<std::string> levels;
  std::vector<double> cells;       ///< Numbers, or places among the levels. NaN where missing.
  std::vector<ValueCount> counts;  ///< Of the ordinary values, rising.
  std::vector<double> codes{};
  bool has_missing = false;
  bool is_derived = false;
  bool is_tied = false;  ///< By `together`.
  bool is_frozen = false;

  [[nodiscard]] bool is_ordinary(std::size_t row) const {
    return !std::isnan(cells[row]) && std::ranges::find(codes, cells[row]) == codes.end();
  }
  /// Whether it is a number that an answer may move by itself.
  [[nodiscard]] bool is_free() const { return number && !is_derived && !is_tied && !is_frozen && counts.size() > 1; }
  [[nodiscard]] std::size_t ordinary_rows() const;
  /// The ordinary value below which this share of the rows lies.
  [[nodiscard]] double quantile(double share) const;
  [[nodiscard]] double mode() const { return std::ranges::max(counts, {}, &ValueCount::rows).value; }
};

/// The cells that are not missing.
std::vector<ValueCount> count_values(std::vector<double> cells);

/// The rows are in a seeded random order, so the first few are a sample, and a row's neighbour is a stranger to it.
struct Survey {
  /// Throws InputError.
  Survey(const Space& features, const Table& data, Suggestions& suggestions);

  /// Notes why a rule of one feature is suggested, and gives that feature's rules to put it in.
  FeatureRules& propose(const Column& column, std::string_view key, std::string evidence);

  const Space& space;
  const Table& table;
  std::size_t rows;
  std::vector<std::size_t> table_rows;  ///< By row: its place in the table.
  std::vector<bool> is_complete;        ///< By row: whether no cell is missing.
  std::vector<Column> columns;          ///< In the model's order.
  Suggestions& found;
};

/// A column's name as an expression has it.
std::string in_expression(const std::string& name);

}  // namespace elsewise::suggest
