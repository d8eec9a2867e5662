#include "space/features/percentiles.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

namespace elsewise {
namespace {

/// A column with more distinct values than this is exact only at its whole percentiles. Finer steps would be the noise
/// of the sample, and each bend in a cost makes proofs slower.
constexpr std::size_t kPercentiles = 100;

/// The piece that holds x starts at this point. The outermost pieces have no end.
std::size_t piece_start(std::span<const double> points, double x) {
  return std::upper_bound(points.begin() + 1, points.end() - 1, x) - points.begin() - 1;
}

double interpolated(std::span<const double> from, std::span<const double> to, double x) {
  const std::size_t k = piece_start(from, x);
  return to[k] + (x - from[k]) * ((to[k + 1] - to[k]) / (from[k + 1] - from[k]));
}

}  // namespace

Percentiles::Percentiles(std::vector<double> values) : values_(values) {
  std::ranges::sort(values);
  values_.erase(std::unique_copy(values.begin(), values.end(), values_.begin()), values_.end());
  if (values_.size() > kPercentiles + 1) {
    values_.clear();
    for (std::size_t p = 0; p <= kPercentiles; ++p) values_.push_back(values[(values.size() - 1) * p / kPercentiles]);
    values_.erase(std::unique(values_.begin(), values_.end()), values_.end());
  }
  for (const double value : values_) {
    const auto [first, end] = std::equal_range(values.begin(), values.end(), value);
    const double below = static_cast<double>(first - values.begin()) + static_cast<double>(end - first) / 2;
    shares_.push_back(below / static_cast<double>(values.size()));
  }
  const double range = values_.size() > 1 ? values_.back() - values_.front() : std::max(1.0, std::abs(values_.front()));
  values_.insert(values_.begin(), values_.front() - range);
  values_.push_back(values_.back() + range);
  shares_.insert(shares_.begin(), shares_.front() - 1);
  shares_.push_back(shares_.back() + 1);
}

double Percentiles::share(double value) const { return interpolated(values_, shares_, value); }

double Percentiles::value(double share) const { return interpolated(shares_, values_, share); }

double Percentiles::slope(double value) const { return slope_of_piece(piece_start(values_, value)); }

double Percentiles::slope_of_piece(std::size_t start) const {
  return (shares_[start + 1] - shares_[start]) / (values_[start + 1] - values_[start]);
}

double Percentiles::least_chord(double from, double to) const {
  // Slopes are summed piece by piece, since a difference of two shares loses its digits on a short chord.
  const bool rises = to > from;
  std::size_t k = piece_start(values_, rises ? from : std::nextafter(from, to));
  double least = slope_of_piece(k);
  double at = from;
  for (double passed = 0; at != to; k = rises ? k + 1 : k - 1) {
    const bool is_last = rises ? k + 2 == values_.size() : k == 0;
    const double end = is_last ? to : (rises ? std::min(to, values_[k + 1]) : std::max(to, values_[k]));
    passed += slope_of_piece(k) * (end - at);
    at = end;
    least = std::min(least, passed / (at - from));
  }
  return least;
}

}  // namespace elsewise
