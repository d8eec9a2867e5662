#pragma once

#include "methods/local/slice_search.h"

namespace elsewise {

/// Visits other slices than that of `base` in waves, each with one more category changed, and leaves what it finds in
/// `within`. The `guide` shows which way acceptance lies.
void search_other_slices(Problem& problem, SliceSearch& within, const Point& base, Point guide, bool with_lof);

}  // namespace elsewise
