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
};

}  // namespace elsewise
