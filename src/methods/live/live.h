#pragma once

#include <optional>

#include "methods/shared/proposal.h"
#include "problem/problem.h"

namespace elsewise {

/// Algorithm 1 of Tsiourvas et al.: the best point of the polytopes that hold the nearest accepted rows of the data.
/// Without a number of `polytopes`, it searches all. The LOF, if it is limited, is Euclidean.
Proposal live(Problem& problem, std::optional<int> polytopes);

}  // namespace elsewise
