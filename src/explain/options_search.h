#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "methods/shared/proposal.h"
#include "problem/gate.h"

namespace elsewise {

using Propose = std::function<Proposal(Problem&)>;

struct FoundOptions {
  /// Closest first. Each leaves alone at least one changed feature of every earlier one, and its lower bound holds
  /// among the points that do.
  std::vector<Passed> answers;
  double next_bound = 0;  ///< The same bound for one more option; infinite if none exists.
  Ending ending;          ///< That of the last run which did not simply finish.
};

/// Runs a method once for each wanted option. An answer within `gap` of its bound is optimal.
FoundOptions find_options(Problem& problem, const Gate& gate, const Propose& propose, std::size_t wanted, double gap);

}  // namespace elsewise
