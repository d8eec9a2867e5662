// A norm is accumulated as a "power sum", which skips the square root of the Euclidean one.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "elsewise/options.h"

namespace elsewise {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The power sum after one more coordinate of length `length` >= 0.
inline double accumulate(Norm norm, double sum, double length) {
  if (norm == Norm::infinity) return std::max(sum, length);
  return sum + (norm == Norm::two ? length * length : length);
}

inline double root(Norm norm, double sum) { return norm == Norm::two ? std::sqrt(sum) : sum; }
inline double power(Norm norm, double length) { return norm == Norm::two ? length * length : length; }

/// The distance between two different one-hot blocks.
inline double level_distance(Norm norm) { return norm == Norm::infinity ? 1 : root(norm, 2); }

}  // namespace elsewise
