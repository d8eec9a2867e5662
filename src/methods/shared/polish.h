#pragma once

#include "methods/shared/proposal.h"
#include "problem/problem.h"

namespace elsewise {

/// Puts in front a version of the best candidate that is fit to show: fractions have few digits and, with
/// `undo_changes`, no change can be undone.
Proposal polished(Problem& problem, Proposal proposal, bool undo_changes = true);

}  // namespace elsewise
