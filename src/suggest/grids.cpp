// The values that people give a number: a short list, round sums, or so many decimals.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "suggest/finders.h"
#include "table/cell.h"

namespace elsewise::suggest {
namespace {

struct GridLimits {
  static constexpr std::size_t kMostListed = 12;
  /// If each listed value has this many rows, the data has likely shown them all.
  static constexpr std::size_t kRowsPerListed = 10;
  static constexpr double kUsualShare = 0.9;
  /// Where people round only at times: the share of round sums, and how far above chance it must be.
  static constexpr double kRoundShare = 0.25;
  static constexpr double kTimesChance = 10;
  /// Such a grid must be fine beside the median, since many real values lie off it.
  static constexpr double kStepsToMedian = 20;
  /// Distinct multiples, so that a few frequent values do not pass for a grid.
  static constexpr std::size_t kLeastMultiples = 8;
};

/// Falling. A finer grid than the last is no help to a reader.
constexpr std::array kGridSizes{1e6,  5e5, 1e5, 5e4, 1e4, 5e3, 1e3, 500.0, 250.0, 100.0, 50.0, 25.0, 12.0,
                                10.0, 6.0, 5.0, 3.0, 2.0, 1.0, 0.5, 0.25,  0.1,   0.05,  0.01, 1e-3, 1e-4};

bool is_multiple(double value, double size) {
  const double steps = std::abs(value / size);
  // The division is off by a few roundings. Past 1e12 steps, that would pass too many values.
  return steps < 1e12 && std::abs(steps - std::round(steps)) <= 1e-15 * steps;
}

bool propose_values(Survey& survey, const Column& column, bool is_whole) {
  const std::vector<ValueCount>& counts = column.counts;
  const bool has_no_gap = counts.back().value - counts.front().value == static_cast<double>(counts.size() - 1);
  if (counts.size() > GridLimits::kMostListed || (is_whole && has_no_gap)) return false;
  const std::size_t rarest = std::ranges::min(counts, {}, &ValueCount::rows).rows;
  if (rarest < GridLimits::kRowsPerListed) return false;
  const std::string evidence = fmt::format("The data has only these values, each in at least {} rows.", rarest);
  std::vector<double>& values = survey.propose(column, "values", evidence).values;
  for (const ValueCount& count : counts) values.push_back(count.value);
  return true;
}

struct Multiples {
  std::size_t rows = 0;
  std::size_t values = 0;
  std::size_t all_rows = 0;

  [[nodiscard]] double share() const { return static_cast<double>(rows) / static_cast<double>(all_rows); }
  [[nodiscard]] bool are_enough() const { return rows >= kLeastBreaks && values >= GridLimits::kLeastMultiples; }
};

Multiples multiples_in(std::span<const ValueCount> counts, double size) {
  Multiples found;
  for (const auto& [value, rows] : counts) {
    found.all_rows += rows;
    if (!is_multiple(value, size)) continue;
    found.rows += rows;
    ++found.values;
  }
  return found;
}

void propose_multiples(Survey& survey, const Column& column, bool is_whole) {
  // Zero is a multiple of all, and one frequent value may be a default or a cap.
  std::vector<ValueCount> counts = column.counts;
  std::erase_if(counts,
                [mode = column.mode()](const ValueCount& count) { return count.value == 0 || count.value == mode; });
  const auto* usual = std::ranges::find_if(kGridSizes, [&](double size) {
    const Multiples multiples = multiples_in(counts, size);
    return multiples.are_enough() && multiples.share() >= GridLimits::kUsualShare;
  });
  if (usual == kGridSizes.end()) return;
  const double coarsest = std::abs(column.quantile(0.5)) / GridLimits::kStepsToMedian;
  const double size = *std::find_if(kGridSizes.begin(), usual, [&](double round) {
    const Multiples multiples = round <= coarsest ? multiples_in(counts, round) : Multiples{};
    return multiples.are_enough() &&
           multiples.share() >= std::max(GridLimits::kRoundShare, GridLimits::kTimesChance * *usual / round);
  });
  if (is_whole && size <= 1) return;
  const Multiples multiples = multiples_in(column.counts, size);
  const std::string evidence =
      fmt::format("{} of {} values are multiples of {}.", multiples.rows, multiples.all_rows, spell(size));
  survey.propose(column, "multiple_of", evidence).multiple_of = size;
}

}  // namespace

void find_grids(Survey& survey) {
  for (const Column& column : survey.columns) {
    if (!column.is_free()) continue;
    const bool is_whole = survey.space.numbers[column.number.value_or(0)].whole;
    if (!propose_values(survey, column, is_whole)) propose_multiples(survey, column, is_whole);
  }
}

}  // namespace elsewise::suggest
