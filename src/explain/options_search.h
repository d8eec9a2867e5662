#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "methods/shared/proposal.h"
#include "problem/gate.h"

namespace elsewise {

/// What one run of a method, and of the proof after it, gave.
struct Attempt {
  std::optional<Passed> passed{};
  double lower_bound = 0;
  Ending ending{};
  bool may_retry = false;  ///< The gate has asked for a wider margin, so another run may pass it.
};

struct FoundOptions {
  /// Closest first. Each leaves alone at least one changed feature of every earlier one, and its lower bound holds
  /// among the points that do.
  std::vector<Passed> answers;
  double next_bound = 0;       ///< The same bound for one more option; infinite if none exists.
  Ending ending;               ///< That of the last run which did not simply finish.
  bool was_cut_short = false;  ///< No time was left for another run.
};

/// Runs a method once for each wanted option. An answer within `gap` of its bound is optimal.
/// It is given a cap for each earlier option.
FoundOptions find_options(const std::function<Attempt(std::span<const Cap>)>& attempt, std::size_t wanted, double gap,
                          const StopToken& stop);

}  // namespace elsewise
