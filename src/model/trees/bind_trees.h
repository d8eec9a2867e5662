#pragma once

#include <cstddef>
#include <span>

#include "model/trees/tree_model.h"
#include "model/trees/trees.h"

namespace elsewise {

/// Turns each test into one on a feature of the Space. A test on a `missing` feature is decided, and left out.
Trees bind_trees(const SourceTrees& source, const Signature& signature, const Space& space,
                 std::span<const std::size_t> missing);

}  // namespace elsewise
