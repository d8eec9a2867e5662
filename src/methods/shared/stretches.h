#pragma once

#include <cstddef>
#include <vector>

#include "space/domain/domain.h"

namespace elsewise {

/// With more moves than these, none alone does much.
inline constexpr std::size_t kFewMoves = 8;

/// Points of the Domain that make a point's moves longer, all together or one at a time, nearest first. They are the
/// first to try where the box beyond that point holds a rejected one.
std::vector<Point> stretches_of(const Domain& domain, const Point& point);

}  // namespace elsewise
