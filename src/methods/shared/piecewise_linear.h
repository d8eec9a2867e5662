#pragma once

#include <variant>

#include "model/network/bound_network.h"
#include "model/trees/bound_trees.h"

namespace elsewise {

/// A whole model that is affine on each of finitely many polytopes: a ReLU network on affine Maps, or trees. Not null.
using PiecewiseLinear = std::variant<const BoundNetwork*, const BoundTrees*>;

}  // namespace elsewise
