#pragma once

#include "methods/shared/proposal.h"
#include "problem/problem.h"

namespace elsewise {

/// A fraction with the fewest digits that polishing tries. A value on a grid stays as it is.
double shortened(const Axis& axis, double value);

/// Puts in front a version of the best candidate that is fit to show: fractions have few digits and, with
/// `undo_changes`, no change can be undone.
Proposal polished(Problem& problem, Proposal proposal, bool undo_changes = true);

}  // namespace elsewise
