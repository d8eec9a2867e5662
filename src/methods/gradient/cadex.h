#pragma once

#include <cstddef>

#include "methods/shared/proposal.h"
#include "problem/problem.h"

namespace elsewise {

/// CADEX (Moore et al., as in Falbogowski et al.): Adam on the cross-entropy, along the few steepest features. After
/// `earlier` options it skips that many of them, or more if those give nothing new.
Proposal cadex(Problem& problem, std::size_t earlier);

}  // namespace elsewise
