// Two parallel planes that enclose an expression over a set of points.
//
// Method: the mean value theorem. With c the middle of the set and G an interval that holds every gradient in it,
// f(x) is in f(c) + G . (x - c). The middle of G gives the slopes, and its width the distance between the planes, which
// so shrinks with the square of the set's size. At a single point the slopes are the gradient.
// Guarantee: Expression::value lies between the planes at every point of the set, its roundings included.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "expression/image.h"

namespace elsewise {

/// slopes . numbers + offsets.low <= f(numbers) <= slopes . numbers + offsets.high
struct Strip {
  std::vector<double> slopes;
  Range offsets;

  [[nodiscard]] double width() const { return offsets.high - offsets.low; }
};

/// Nothing if the expression may jump in the set, be undefined, or have no finite slope.
std::optional<Strip> strip_of(const Expression& expression, std::size_t node, const Extent& extent);

}  // namespace elsewise
