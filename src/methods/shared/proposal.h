#pragma once

#include <cstddef>
#include <vector>

#include "elsewise/answer.h"
#include "space/features/point.h"

namespace elsewise {

/// Why a method or a proof stopped, with the figures that a note gives.
struct Ending {
  StopReason reason = StopReason::finished;
  std::size_t neighbors = 0;  ///< For `too_large`: the rows that could be neighbours.
  std::size_t number = 0;     ///< For `conversion`: the feature, and its value.
  double value = 0;
  std::size_t polytopes = 0;  ///< For `empty_polytopes`: how many.
};

/// What a method has to say about a Problem.
struct Proposal {
  std::vector<Point> candidates;  ///< For the gate, best first.
  double lower_bound = 0;         ///< Proved, for a margin of 0. Infinite if no answer exists.
  Ending ending{};                ///< Here `time_limit` speaks of a proof. The Problem knows if a search was cut short.

  /// Notes why a proof left its gap open, if it did.
  void note_end(bool finished, bool has_doubtful_points) {
    if (ending.reason == StopReason::empty_polytopes) ending = {};
    if (!finished) ending = {StopReason::time_limit};
    if (finished && has_doubtful_points) ending = {StopReason::rounding};
  }
};

}  // namespace elsewise
