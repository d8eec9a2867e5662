// The data as columns, with what has been inferred from them so far.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "elsewise/table.h"
#include "space/rules/make_space.h"

namespace elsewise::suggest {

/// A relation that no row breaks is inferred only if chance would break it on this many rows. Independent columns then
/// pass with a probability near 2^-30, which is small even for all the pairs of a thousand columns.
inline constexpr std::size_t kLeastBreaks = 30;
/// A relation is sought only between columns that are at most this far apart, so that the work is linear in them.
inline constexpr std::size_t kNearColumns = 50;

/// A value, and the number of rows that have it.
struct ValueCount {
  double value;
  std::size_t rows;
};

struct Column {
  /// What its values name, if they are only names.
  enum class Label { none, id, postcode };

  std::string name;
  const Number* number = nullptr;  ///< Null for a category.
  std::vector<std::string> levels{};
  /// Numbers, or places among the levels. NaN where missing. A category has only the sample's, until it is completed.
  std::vector<double> cells{};
  std::vector<ValueCount> counts{};  ///< Of the sample's ordinary values, rising.
  std::vector<double> codes{};
  std::optional<std::size_t> feature{};  ///< In the Space. An inferred group has none.
  Label label = Label::none;
  bool is_derived = false;
  bool is_tied = false;  ///< By `together`.
  bool is_frozen =
      false;  ///< By inference. A stated freeze bears on nothing that is found, so it means the same in a call.

  [[nodiscard]] bool is_ordinary(std::size_t row) const {
    return !std::isnan(cells[row]) && std::ranges::find(codes, cells[row]) == codes.end();
  }
  [[nodiscard]] bool has_missing() const {
    return std::ranges::any_of(cells, [](double cell) { return std::isnan(cell); });
  }
  /// Whether it is a number with values of its own, and more than one.
  [[nodiscard]] bool is_measured() const { return number != nullptr && !is_derived && counts.size() > 1; }
  /// In the sample, as are the next two.
  [[nodiscard]] std::size_t ordinary_rows() const;
  /// The ordinary value below which this share of the rows lies.
  [[nodiscard]] double quantile(double share) const;
  [[nodiscard]] double mode() const { return std::ranges::max(counts, {}, &ValueCount::rows).value; }
  /// Also takes them out of the counts.
  void set_codes(std::vector<double> values);
};

/// The cells that are not missing.
std::vector<ValueCount> count_values(std::vector<double> cells);

/// The rows are in a random order that their values alone decide. So the first few are a sample, a row's neighbour is
/// a stranger to it, and nothing depends on the order of the file. Copies of a row are no evidence, and are left out.
class Survey {
 public:
  /// `features` and `numbers` are those that the `given` rules make of the data.
  Survey(const Space& features, const Table& data, const NumberCells& numbers, const Rules& given);

  /// Also leaves out the copies that differ only in an id. No relation of an id is sought after that.
  void look_past_ids();
  [[nodiscard]] std::vector<ValueCount> count_sample(const Column& column) const;
  /// Reads the rest of each category's cells, if that has not been done.
  void complete();
  [[nodiscard]] const std::vector<std::string>& data_columns() const { return table_.columns(); }
  /// Notes the evidence for a rule of one feature, and gives that feature's rules to put it in.
  FeatureRules& propose(const Column& column, std::string_view key, std::string evidence);

  const Space& space;
  const Rules& stated;
  std::size_t rows = 0;
  std::size_t sample_rows = 0;
  std::vector<Column> columns;  ///< Those that a model reads, in its order.
  Rules found;

 private:
  void read_rows(std::vector<std::size_t> places);
  void read_levels(std::size_t last_row);

  const Table& table_;
  const NumberCells& numbers_;
  std::vector<std::size_t> table_rows_;  ///< By row: its place in the table.
  std::size_t levels_read_ = 0;
};

/// A column's name as an expression has it.
std::string in_expression(const std::string& name);

}  // namespace elsewise::suggest
