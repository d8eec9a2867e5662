#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/trees/tree_model.h"
#include "table/limits.h"

namespace elsewise {

/// Adds a column as boosting libraries have them: it may be missing, and the trees see a level as its place in
/// `levels`.
inline void add_tree_column(ModelInput column, Signature& signature, SourceTrees& trees) {
  limits::kLevels.check(column.levels.size());
  InputWire wire{signature.inputs.size()};
  for (std::size_t code = 0; code < column.levels.size(); ++code) wire.codes.push_back(static_cast<double>(code));
  if (!wire.codes.empty()) wire.codes.push_back(kMissing);
  column.takes_missing = true;
  signature.inputs.push_back(std::move(column));
  trees.inputs.push_back({std::move(wire), {}});
}

}  // namespace elsewise
