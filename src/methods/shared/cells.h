#pragma once

#include <algorithm>
#include <cstddef>

#include "elsewise/answer.h"
#include "model/trees/trees.h"
#include "space/domain.h"
#include "space/space.h"

namespace elsewise {

/// The values that a Domain allows between the cuts of some trees. A Range whose low is above its high is empty.
class Cells {
 public:
  Cells(const Trees& trees, const Space& space, const Domain& domain) : trees_(trees), space_(space), domain_(domain) {}

  [[nodiscard]] const Trees& trees() const { return trees_; }
  [[nodiscard]] int cell_of(std::size_t number, double value) const {
    return static_cast<int>(std::ranges::lower_bound(trees_.cuts[number], value) - trees_.cuts[number].begin());
  }
  /// The least and the greatest allowed value in the cells from `first` to `last`. Proofs speak of these.
  [[nodiscard]] Range exact(std::size_t number, int first, int last) const;
  /// The same, but clear of the cuts, where the library that trained the trees may round otherwise. Answers keep to it.
  [[nodiscard]] Range safe(std::size_t number, int first, int last) const;
  /// Moves each changed number into the safe part of its cell.
  void settle(Point& point) const;

 private:
  [[nodiscard]] double clear_of(std::size_t number, double cut, double sign) const;

  const Trees& trees_;
  const Space& space_;
  const Domain& domain_;
};

}  // namespace elsewise
