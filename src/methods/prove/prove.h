#pragma once

#include "methods/shared/proposal.h"
#include "problem/problem.h"

namespace elsewise {

/// Goes on from what a method proposed, by branch_and_bound, until the bound is within `gap` of the answer, or shows
/// that none exists, or only `reserve` seconds are left.
Proposal prove(Problem& problem, Proposal start, double gap, double reserve);

}  // namespace elsewise
