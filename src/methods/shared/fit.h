#pragma once

#include <optional>

#include "space/domain.h"

namespace elsewise {

/// A point of the Domain near this one: each number on its grid, the smallest changes undone to meet the caps, and then
/// the links met. Its levels must be allowed. Nothing if none is found.
std::optional<Point> fitted(const Domain& domain, Point point);

}  // namespace elsewise
