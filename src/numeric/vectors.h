#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "numeric/decimal.h"

namespace elsewise {

/// Four running sums, so that the additions overlap.
inline double dot(std::span<const double> a, std::span<const double> b) {
  double s0 = 0;
  double s1 = 0;
  double s2 = 0;
  double s3 = 0;
  std::size_t i = 0;
  for (; i + 4 <= a.size(); i += 4) {
    s0 += a[i] * b[i];
    s1 += a[i + 1] * b[i + 1];
    s2 += a[i + 2] * b[i + 2];
    s3 += a[i + 3] * b[i + 3];
  }
  for (; i < a.size(); ++i) s0 += a[i] * b[i];
  return (s0 + s2) + (s1 + s3);
}

/// The most that rounding can take from slopes . numbers. It matters where numbers are far larger than their range.
inline double rounding_of_dot(std::span<const double> slopes, std::span<const double> numbers) {
  double size = 0;
  for (std::size_t i = 0; i < numbers.size(); ++i) size += std::abs(slopes[i] * numbers[i]);
  // A rounding for each term, here and where the constant beside the slopes was summed.
  return static_cast<double>(numbers.size() + 1) * kDoubleSpacing * size;
}

/// to += factor * from
inline void add_scaled(std::span<double> to, double factor, std::span<const double> from) {
  for (std::size_t i = 0; i < to.size(); ++i) to[i] += factor * from[i];
}

/// Sorts, and keeps one of each value.
template <class T>
void sort_distinct(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

}  // namespace elsewise
