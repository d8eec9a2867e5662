#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/trees/tree_model.h"

namespace elsewise {

/// Far above any table. It bounds what a damaged count can allocate.
inline constexpr std::size_t kMostTreeColumns = 100'000;

/// Adds a column as boosting libraries have them: it may be missing, and the trees see a level as its place in
/// `levels`.
inline void add_tree_column(ModelInput column, Signature& signature, SourceTrees& trees) {
  InputWire wire{signature.inputs.size()};
  for (std::size_t code = 0; code < column.levels.size(); ++code) wire.codes.push_back(static_cast<double>(code));
  if (!wire.codes.empty()) wire.codes.push_back(kMissing);
  column.takes_missing = true;
  signature.inputs.push_back(std::move(column));
  trees.inputs.push_back({std::move(wire), {}});
}

}  // namespace elsewise
