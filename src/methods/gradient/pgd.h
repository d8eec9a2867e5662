#pragma once

#include "methods/shared/proposal.h"
#include "numeric/curve.h"
#include "problem/problem.h"

namespace elsewise {

/// Projected gradient descent as in section 5.1.2 of Tsiourvas et al.: Adam on weight * (probability - 1)^2 plus the
/// squared distance, for a hundred weights. The nearest end that is valid wins.
Proposal pgd(Problem& problem);

/// (probability - 1)^2 at these log odds.
CurvePoint squared_shortfall(double lead);

}  // namespace elsewise
