#pragma once

#include "model/trees/tree_part.h"
#include "model/trees/trees.h"

namespace elsewise {

/// Turns each test into one on a feature of the Space. A test on a missing feature is decided, and left out.
Trees bind_trees(const SourceTrees& source, const Binding& binding);

}  // namespace elsewise
