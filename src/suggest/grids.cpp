// Numbers that the data has only at a few values, or only at multiples of one, as a loan's term.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "numeric/decimal.h"
#include "suggest/finders.h"

namespace elsewise::suggest {
namespace {

struct GridLimits {
  /// On a finer grid, digits give the rounder values.
  static constexpr std::size_t kMostSteps = 200;
  static constexpr int kMostPlaces = 2;
  static constexpr double kLargest = 1e12;
  static constexpr std::size_t kMostListed = 12;
  /// If each listed value has this many rows, the data has likely shown them all.
  static constexpr std::size_t kRowsPerListed = 10;
  /// The odds against so many values sharing a divisor by chance.
  static constexpr double kLeastOdds = 1e4;
};

/// The rows of each ordinary value in all the data. Empty if there are too many values for a grid.
std::map<double, std::size_t> rows_by_value(const Column& column) {
  std::map<double, std::size_t> rows;
  for (std::size_t row = 0; row < column.cells.size(); ++row) {
    if (column.is_ordinary(row)) ++rows[column.cells[row]];
    if (rows.size() > GridLimits::kMostSteps) return {};
  }
  return rows;
}

void find_grid(Survey& survey, const Column& column) {
  std::vector<double> values;
  std::size_t rarest = survey.rows;
  int places = 0;
  for (const auto& [value, rows] : rows_by_value(column)) {
    values.push_back(value);
    rarest = std::min(rarest, rows);
    places = std::max(places, decimal_places(value));
  }
  if (values.size() < 2 || places > GridLimits::kMostPlaces) return;
  const double largest = std::max(-values.front(), values.back());
  if (largest > GridLimits::kLargest) return;
  const double scale = std::pow(10.0, places);
  long long divisor = 0;
  for (const double value : values) divisor = std::gcd(divisor, std::llround(value * scale));
  const double step = static_cast<double>(divisor) / scale;
  if (largest > step * GridLimits::kMostSteps) return;

  // Digits already keep the zeros in which all of the data ends.
  while (divisor % 10 == 0) divisor /= 10;
  const auto gaps = static_cast<double>(values.size() - 1);
  const bool has_gap = std::round((values.back() - values.front()) / step) > gaps;
  if ((has_gap || divisor > 1) && values.size() <= GridLimits::kMostListed && rarest >= GridLimits::kRowsPerListed) {
    survey.propose(column, "values", fmt::format("the data has only these values, each on at least {} rows", rarest))
        .values = std::move(values);
  } else if (std::pow(static_cast<double>(divisor), gaps) >= GridLimits::kLeastOdds) {
    survey.propose(column, "multiple_of", fmt::format("all {} values of the data are such multiples", values.size()))
        .multiple_of = step;
  }
}

}  // namespace

void find_grids(Survey& survey) {
  for (const Column& column : survey.columns) {
    if (column.is_measured() && !column.is_tied && column.label == Column::Label::none) find_grid(survey, column);
  }
}

}  // namespace elsewise::suggest
