#pragma once

#include <vector>

#include "model/trees/trees.h"
#include "space/features/dataset.h"

namespace elsewise {

/// For each distinct cut, two points that reach a node with that cut and lie on either side of it. A whole number takes
/// the whole values next to the cut. Any other stays clear of rounding, and only a sample of its cuts is taken.
std::vector<Point> cut_probes(const Trees& trees, const Space& space, const Dataset& data);

}  // namespace elsewise
