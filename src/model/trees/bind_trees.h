#pragma once

#include "model/binding.h"
#include "model/trees/source_trees.h"
#include "model/trees/trees.h"

namespace elsewise {

/// Turns each test into one on a feature of the Space. A test on a missing feature is decided, and left out.
Trees bind_trees(const SourceTrees& source, const Binding& binding);

}  // namespace elsewise
