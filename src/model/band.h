// Lines that enclose some steps over an interval.
//
// Assumes that the interval is finite. Guarantees that every value which the steps give in it lies between the lines.
// The gap between them shrinks with the square of the interval's width where the steps are smooth.
#pragma once

#include <span>

#include "model/step.h"

namespace elsewise {

/// slope * x + offsets.low <= f(x) <= slope * x + offsets.high
struct Band {
  double slope = 0;
  Range offsets;
};

/// Each step is enclosed by two parallels to its chord, and these are composed.
Band enclose(std::span<const Step> steps, Range interval);

/// Holds every value that the steps give in the interval.
Range image(std::span<const Step> steps, Range interval);

/// Whether the steps give the same for every number, as those do that only mark a missing cell.
bool is_constant(std::span<const Step> steps);

}  // namespace elsewise
