// Estimates with confidence intervals. `risk` is the chance that an interval misses, on both sides together.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "elsewise/answer.h"

namespace elsewise {

struct Estimate {
  std::optional<double> value;
  std::optional<Range> interval;
};

/// With Wilson's score interval.
Estimate estimate_share(std::size_t count, std::size_t total, double risk);

/// Interpolated linearly. Its interval lies between two of the values, and assumes nothing of their distribution.
Estimate estimate_quantile(std::span<const double> sorted, double share, double risk);

/// a - b, for independent samples: the distances to the intervals' ends add as squares (Newcombe's method).
Estimate estimate_difference(const Estimate& a, const Estimate& b);

}  // namespace elsewise
