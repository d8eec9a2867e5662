// What the searches of networks, trees and callbacks share.
#pragma once

#include <functional>
#include <optional>

#include "methods/shared/proposal.h"
#include "problem/problem.h"

namespace elsewise {

/// One run of a search. Without a `hint` it leaves the LOF limit out; with one, that is the best point found in that
/// way.
using SearchRun = std::function<std::optional<Point>(const std::optional<Point>& hint)>;

/// The LOF costs more than the model, and often does not bind, so the run with it comes second, if at all.
Proposal search_twice(Problem& problem, const SearchRun& run);

/// The run for a model with gradients. For any other, it comes down to sampling.
std::optional<Point> search_slices(Problem& problem, const std::optional<Point>& hint);

}  // namespace elsewise
