// ReLAX (Chen et al., 2022) in its local variant, a baseline of Tsiourvas, Sun and Perakis (2024).
//
// Problem: flip the verdict by changing one unused feature at each step, for at most three steps. An agent learns this
// by trial and error, in episodes from the row and from points around it. The closest flip from the row wins.
// Assumes: nothing of the model but its scores.
// Guarantees: a candidate is valid. Something closer may well exist.
#pragma once

#include <vector>

#include "methods/shared/proposal.h"
#include "problem/problem.h"

namespace elsewise {

class Relax {
 public:
  Relax(const Space& space, const Dataset& data);

  /// `rewards` get the total of each episode, by which a test sees that it learns.
  Proposal propose(Problem& problem, std::vector<double>* rewards = nullptr) const;

 private:
  std::vector<double> deviations_;  ///< Each number's standard deviation in the data, or 1 if it has none.
};

}  // namespace elsewise
