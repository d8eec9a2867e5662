// The default method: a schedule of heuristics. docs/internals/search.md explains it.
//
// Problem: find the nearest point of the Domain that is accepted, plausible, and accepted in the box beyond it.
// Assumes that the model is cheap to run; default_search() gives a callback to callback_search() instead. It uses what
// its Traits offer: descents where it has slopes, climbs where it has steps, and a little branch and bound where it has
// steps or is linear.
//
// Guarantees that what it proposes is valid, and that no valid point is nearer than its lower bound. Its work is
// counted, so the same problem gives the same answer and the same bound.
#pragma once

#include "methods/shared/proposal.h"
#include "problem/problem.h"

namespace elsewise {

Proposal search(Problem& problem);

}  // namespace elsewise
