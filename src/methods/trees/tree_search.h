#pragma once

#include "methods/shared/proposal.h"
#include "problem/problem.h"

namespace elsewise {

/// `search` for trees: climbs by single moves between their cuts, then a little of the proof's branching.
Proposal search_trees(Problem& problem);

}  // namespace elsewise
