// `search` for a model that can only be asked, where a call costs much and a point in it little.
// docs/internals/search.md explains it.
//
// Problem: find the nearest point of the Domain that is accepted and plausible, in few calls.
// Assumes nothing of the model: its scores may be smooth, have steps, or be a bare verdict.
// Guarantees only that what it proposes is valid. The first call is made whatever the time limit, and holds accepted
// rows of the data, so an early stop mostly leaves an answer. Its work is counted, so the same problem gives the same
// answer.
#pragma once

#include "methods/shared/proposal.h"
#include "problem/problem.h"

namespace elsewise {

Proposal callback_search(Problem& problem);

}  // namespace elsewise
