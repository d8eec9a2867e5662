#pragma once

#include <cstddef>

#include "model/trees/tree_part.h"
#include "table/limits.h"

namespace elsewise {

/// Adds a column as boosting libraries have them: it may be missing, and the trees see a level as its place in
/// `levels`.
inline void add_tree_column(ModelInput column, Signature& signature, SourceTrees& trees) {
  limits::kLevels.check(column.levels.size());
  Map map{signature.inputs.size()};
  for (std::size_t code = 0; code < column.levels.size(); ++code) map.codes.push_back(static_cast<double>(code));
  if (!map.codes.empty()) map.codes.push_back(kMissing);
  column.takes_missing = true;
  signature.inputs.push_back(std::move(column));
  trees.inputs.push_back(std::move(map));
}

}  // namespace elsewise
