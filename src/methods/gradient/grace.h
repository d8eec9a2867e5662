#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "methods/shared/proposal.h"
#include "problem/problem.h"

namespace elsewise {

/// How much one feature says of another, on a sample of the data with each number cut into ten equally full bins.
class Redundancy {
 public:
  Redundancy(const Space& space, const Dataset& data);

  /// The symmetrical uncertainty 2 I(a; b) / (H(a) + H(b)), from 0 to 1.
  [[nodiscard]] double between(std::size_t a, std::size_t b) const;

 private:
  std::vector<std::vector<std::uint64_t>> bins_;  ///< By feature and row.
  std::vector<double> entropies_;
};

/// GRACE (Le et al.): steps onto the linearised boundary within the fewest of the steepest features that suffice,
/// leaving out those that are redundant with a steeper one.
Proposal grace(Problem& problem, const Redundancy& redundancy);

}  // namespace elsewise
