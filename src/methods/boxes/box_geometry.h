// The nearest point of a box, under the links and some cuts.
//
// Problem: minimise the distance from the row over the box's numbers, with every link holding and every cut at least 0.
// Grids and caps are left out, and each category is at its nearest level, so the optimum is a lower bound for the box.
#pragma once

#include <span>

#include "methods/boxes/box_limits.h"
#include "methods/shared/relaxation.h"

namespace elsewise {

/// For soundness: taken off a projection's distance, for the solver's tolerance.
inline constexpr double kProjectionSlack = 1e-8;

class BoxGeometry {
 public:
  BoxGeometry(const BoxLimits& limits, const Space& space);

  /// The Domain's axes with the box's ends. They last until the next call.
  std::span<const Axis> axes_of(const Box& box);
  /// Raises the box's bound to the distance of that nearest `point`. False if there is none.
  bool project(Box& box, std::span<const LinearBound> cuts, double radius, Point& point);

 private:
  [[nodiscard]] bool is_well_scaled() const;

  const BoxLimits& limits_;
  const Space& space_;
  Domain local_;
  Relaxation relaxation_;
  Solver solver_;
};

}  // namespace elsewise
