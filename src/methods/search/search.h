#pragma once

#include "methods/shared/proposal.h"
#include "problem/problem.h"

namespace elsewise {

/// The default method: Newton steps and probes find the boundary, descents follow it towards the row, and other slices
/// are tried while their categories alone cost less than the best so far. docs/search.md has the whole story.
Proposal search(Problem& problem);

}  // namespace elsewise
