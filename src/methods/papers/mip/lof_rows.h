// Theorem 3.1 of Tsiourvas et al., derived from the definition of the LOF. docs/internals/exact.md states the rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "methods/papers/mip/domain_rows.h"
#include "problem/problem.h"

namespace elsewise {

/// The rows of the data that can be among the neighbours of a point of the Domain.
std::vector<std::uint32_t> possible_neighbors(const Domain& domain, const Density& density);

/// The LOF limit as rows of a Milp. Where neighbours tie it may take any of them, so there it is a relaxation.
class LofRows {
 public:
  LofRows(Problem& problem, const DomainRows& domain, std::span<const std::uint32_t> candidates, Milp& milp);

  /// A Euclidean distance is held up by tangents. This adds those that a solution breaks; false if there are none.
  bool add_tangents(std::span<const double> values);
  /// Forbids the solution's choice among tied neighbours, if it is not the true one. This also cuts off a sliver of
  /// valid points, so bounds no longer hold after it. False if the choice is right.
  bool break_ties(std::span<const double> values);

 private:
  struct Candidate {
    std::uint32_t row;
    Sum chosen;
    Sum key;  ///< Orders the rows as their distances do.
    Sum reach;
    double farthest;  ///< The largest distance in the Domain.
  };

  /// A data row's offset from the row being explained, in the encoded space.
  [[nodiscard]] double offset(std::uint32_t row, std::size_t number) const;
  /// The lengths of the coordinates of the point less a data row, exactly; a category counts once.
  std::vector<Sum> gaps(std::uint32_t row);
  Sum key_of(std::uint32_t row, const Range& distance);

  Problem& problem_;
  const Density& density_;
  const DomainRows& domain_;
  Milp& milp_;
  std::vector<Candidate> candidates_;
  std::map<std::pair<std::size_t, double>, Sum> absolutes_;  ///< By number and offset: rows share many.
};

}  // namespace elsewise
