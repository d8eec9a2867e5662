#pragma once

#include <algorithm>
#include <cmath>

#include "elsewise/description.h"
#include "space/features/space.h"

namespace elsewise {

/// Empty bins over a number's ordinary values. Those of whole numbers each hold equally many of them.
inline Histogram bins_for(const Number& number) {
  constexpr double kBins = 24;
  const double span = number.ordinary_high - number.ordinary_low;
  if (!number.whole && span > 0)
    return {number.ordinary_low, number.ordinary_high, std::vector<std::size_t>(static_cast<std::size_t>(kBins))};
  const double width = std::ceil((span + 1) / kBins);
  const double bins = std::isfinite(span) ? std::ceil((span + 1) / width) : 1;
  const double low = number.ordinary_low - 0.5;
  return {low, low + bins * width, std::vector<std::size_t>(static_cast<std::size_t>(bins))};
}

/// A value that is missing, or outside the bins, is not counted.
inline void count_in(Histogram& histogram, double value) {
  const double share = (value - histogram.low) / (histogram.high - histogram.low);
  if (!(share >= 0 && share <= 1)) return;
  const std::size_t bins = histogram.counts.size();
  ++histogram.counts[std::min(bins - 1, static_cast<std::size_t>(share * static_cast<double>(bins)))];
}

}  // namespace elsewise
