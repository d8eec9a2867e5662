#pragma once

#include "methods/shared/proposal.h"
#include "problem/problem.h"

namespace elsewise {

/// Branch and bound over boxes within slices. It improves on `start` until the bound is within `gap` of the answer, or
/// shows that none exists, or only `reserve` seconds are left. docs/proofs.md has the whole story.
Proposal prove(Problem& problem, Proposal start, double gap, double reserve);

}  // namespace elsewise
