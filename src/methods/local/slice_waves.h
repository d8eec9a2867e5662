#pragma once

#include <optional>

#include "methods/shared/incumbent.h"

namespace elsewise {

/// Searches the row's own slice, and then others in waves, each with one more category changed. It follows gradients;
/// where there are none, it comes down to sampling. `hint` is as for a SliceSearch.
void search_slices(Problem& problem, Incumbent& best, const std::optional<Point>& hint);

}  // namespace elsewise
