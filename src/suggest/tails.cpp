// Numbers whose range is stretched, so that on the default scale a change among their usual values is almost free.
#include <fmt/format.h>

#include "suggest/finders.h"

namespace elsewise::suggest {
namespace {

struct TailLimits {
  /// A few far values: all but this share of the rows on each side lie within that share of the range.
  static constexpr double kTailShare = 0.01;
  static constexpr double kBulkShare = 1.0 / 8;
  /// In a shorter range, even the least change of a whole number has a fair cost.
  static constexpr double kLeastWholeRange = 40;
  /// A far code: it makes the range this many times as wide.
  static constexpr double kCodeStretch = 2;
};

/// Empty if it is not stretched.
std::string stretch_of(const Column& column) {
  const Number& number = *column.number;
  const double range = number.high - number.low;
  const double low = column.quantile(TailLimits::kTailShare);
  const double high = column.quantile(1 - TailLimits::kTailShare);
  double least = number.high;
  double most = number.low;
  for (std::size_t row = 0; row < column.cells.size() && !column.codes.empty(); ++row) {
    if (!column.is_ordinary(row)) continue;
    least = std::min(least, column.cells[row]);
    most = std::max(most, column.cells[row]);
  }
  const bool has_far_code = !column.codes.empty() && range > TailLimits::kCodeStretch * (most - least);
  const bool has_far_values =
      high - low <= TailLimits::kBulkShare * range && (!number.whole || range >= TailLimits::kLeastWholeRange);
  if (!has_far_code && !has_far_values) return {};
  return fmt::format("\"{}\" runs from {:.6g} to {:.6g}, but nearly all of it from {:.6g} to {:.6g}", column.name,
                     number.low, number.high, low, high);
}

}  // namespace

void find_long_tails(Survey& survey) {
  for (const Column& column : survey.columns) {
    std::string evidence = column.is_measured() && !column.is_frozen ? stretch_of(column) : "";
    if (evidence.empty()) continue;
    survey.found.scale = Scale::percentile;
    survey.found.inferred["scale"] = std::move(evidence);
    return;
  }
}

}  // namespace elsewise::suggest
