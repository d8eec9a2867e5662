#pragma once

#include "methods/shared/proposal.h"
#include "problem/problem.h"

namespace elsewise {

/// The nearest accepted rows of the data that obey the rules and the LOF limit, nearest first.
Proposal observed(Problem& problem);

}  // namespace elsewise
