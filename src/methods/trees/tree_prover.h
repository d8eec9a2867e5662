#pragma once

#include <cstddef>
#include <limits>

#include "methods/shared/proposal.h"
#include "problem/problem.h"

namespace elsewise {

struct TreeProofLimits {
  double gap = 0;
  double reserve = 0;  ///< Seconds to leave.
  std::size_t work = std::numeric_limits<std::size_t>::max();
  bool with_lof = true;
};

/// `prove` for trees: branch and bound on their cuts and levels. docs/proofs.md has the whole story.
Proposal prove_trees(Problem& problem, Proposal start, const TreeProofLimits& limits);

}  // namespace elsewise
