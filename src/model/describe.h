// A model in words, for `inspect`.
#pragma once

#include <string>
#include <vector>

#include "model/model.h"

namespace elsewise {

/// The lines of each part, and then those of the head.
std::vector<std::string> describe_layers(const Model& model);

/// For each column, what its Maps do. Empty for a callback.
std::vector<std::string> describe_maps(const Model& model);

/// Why proofs are not on offer; empty if they are.
std::string obstacle_to_proofs(const Model& model);

}  // namespace elsewise
