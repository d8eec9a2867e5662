// Plans: the points that a Survey predicts to be accepted and near.
//
// Problem: choose one stop for each feature, so that their gains make up for the anchor's lead at the least distance.
// That is a multiple-choice knapsack, solved by dynamic programming over bins of distance.
// Assumes that gains add up. Where features interact they do not, so it is solved several times with noise.
// Guarantees nothing: the model judges each plan in the next batch.
#pragma once

#include <cstddef>
#include <optional>

#include "methods/batched/survey.h"

namespace elsewise {

/// Proposes the plans of `variants` knapsacks. Returns the best guess of the first, which has no noise.
std::optional<Point> propose_plans(Asker& asker, const Survey& survey, std::size_t variants);

/// Proposes the nearest points beyond the tangent planes of the lead and the LOF at the anchor. Unlike a plan, these
/// lie between the stops, and take the links into account.
void propose_tangent_steps(Asker& asker, const Survey& survey);

}  // namespace elsewise
