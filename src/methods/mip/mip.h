#pragma once

#include "methods/shared/proposal.h"
#include "numeric/milp.h"
#include "problem/problem.h"

namespace elsewise {

/// Solves the mixed-integer program with CBC, until the bound is within `gap` of the answer or the time is up.
/// `start` is empty, or begins with a valid point to improve on.
Proposal mip(Problem& problem, double gap, const std::vector<Point>& start);

/// The whole program, with the margin that an answer needs. Throws InputError if it is not linear.
Milp linear_model(Problem& problem);

}  // namespace elsewise
