// The prover. docs/internals/proofs.md explains it, with a worked example.
//
// Problem: minimise the distance from the row over the points of the Domain that are accepted and meet every
// Constraint, or show that there are none. "Accepted" means a margin above 0 in exact arithmetic, which is a little
// less than the gate asks of an answer.
// Assumes that each part of the model has a Bounder.
// Guarantee: whenever it stops, no such point is nearer than the bound that it returns. If it finishes with no box
// undecided, that bound is within the gap of the incumbent's distance, or is infinite if there is no incumbent.
#pragma once

#include <cstddef>
#include <limits>

#include "methods/prove/closed_box.h"
#include "methods/prove/open_boxes.h"
#include "methods/shared/incumbent.h"

namespace elsewise {

struct ProofLimits {
  double gap = 0;
  double reserve = 0;  ///< Seconds to leave.
  std::size_t work = std::numeric_limits<std::size_t>::max();
  std::size_t open_bytes = OpenBoxes::kUsualCapacity;
  std::size_t work_alone = 8'000'000;  ///< A longer proof goes on in lanes.
  /// If there is one, it is shown each box that a bound closes. Those that the rules or the radius alone empty are not.
  ClosedBoxObserver on_closed{};
};

struct ProofResult {
  double bound = 0;
  bool is_finished = true;
  bool has_undecided = false;  ///< Points within rounding of the boundary keep the gap open.
};

/// It starts from the problem's findings, improves `best`, and adds its bound to them. The LOF limit counts if it does
/// for `best`.
ProofResult branch_and_bound(Problem& problem, Incumbent& best, const ProofLimits& limits);

}  // namespace elsewise
