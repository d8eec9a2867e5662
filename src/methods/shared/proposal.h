#pragma once

#include <string>
#include <vector>

#include "space/point.h"

namespace elsewise {

/// What a method has to say about a Problem.
struct Proposal {
  std::vector<Point> candidates;  ///< For the gate, best first.
  double lower_bound = 0;         ///< Proved, for a margin of 0. Infinite if no answer exists.
  std::string note;
  bool is_cut_short = false;  ///< The note says that the time ran out.

  /// Notes why a proof left its gap open, if it did.
  void note_end(bool finished, bool has_doubtful_points) {
    is_cut_short = !finished;
    if (!finished) note = "the time limit cut the proof short";
    if (finished && has_doubtful_points) note = "points within rounding of the boundary keep the gap open";
  }
};

}  // namespace elsewise
