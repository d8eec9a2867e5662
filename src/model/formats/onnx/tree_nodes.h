// The two ways in which ONNX spells trees. The results have no inputs yet. Both functions throw InputError.
#pragma once

#include <cstddef>
#include <string>

#include "model/formats/onnx/node.h"

namespace elsewise::onnx_import {

/// Nodes with ids, as in TreeEnsembleClassifier and TreeEnsembleRegressor. `prefix` starts the names of the votes'
/// attributes. With one output, all votes are for it.
SourceTrees listed_trees(const Node& node, const std::string& prefix, std::size_t outputs);

/// Nodes and leaves by position, as in TreeEnsemble.
SourceTrees linked_trees(const Node& node);

}  // namespace elsewise::onnx_import
