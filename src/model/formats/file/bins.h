// A Map *bins* a number if it has monotone steps, then flat pieces, and then anything. Its value depends only on the
// bin, which trees can find by testing what the monotone steps give.
#pragma once

#include <optional>
#include <span>

#include "model/formats/file/source_network.h"
#include "model/trees/source_trees.h"

namespace elsewise::model_file {

/// Whether the model itself makes a column a category.
bool has_levels(const ModelInput& column);

/// Whether some piece gives NaN.
bool has_gap(std::span<const Step> steps);

/// If the network is linear and bins a number, those inputs leave it and are returned as trees with the same outputs.
/// If no other input changes with a number, the trees get the whole model, and the network is left without layers.
std::optional<SourceTrees> take_bins(SourceNetwork& network, const Signature& signature);

/// Makes every Map of a number monotone. A test of bins that are not in order, or for membership among bins, becomes
/// tests for the bins' edges, and so does a test of straight pieces that rise and fall. Throws InputError for any other
/// Map that is not monotone, and past a limit on size.
void order_bins(SourceTrees& trees, const Signature& signature);

}  // namespace elsewise::model_file
