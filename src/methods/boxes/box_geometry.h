#pragma once

#include <optional>
#include <span>

#include "density/lof_bound.h"
#include "methods/boxes/box.h"
#include "methods/shared/relaxation.h"
#include "problem/problem.h"

namespace elsewise {

/// What can be proved of a box in one slice without the model: its distance under the links, and its LOF.
class BoxGeometry {
 public:
  explicit BoxGeometry(Problem& problem);

  /// The problem's Domain with the box's ends. It lasts until the next call.
  const Domain& load(const Box& box);
  /// Raises the box's bound to the distance of its nearest point() where the links hold and the `cuts` are at least 0.
  /// False if there is none.
  bool project(Box& box, std::span<const LinearBound> cuts, double radius);
  [[nodiscard]] const Point& point() const { return nearest_; }
  /// Whether every point of the box is an outlier.
  bool is_implausible(const Box& box);

 private:
  [[nodiscard]] bool is_well_scaled() const;

  Problem& problem_;
  BoxLimits limits_;
  Domain local_;
  std::optional<LofBound> lof_bound_;
  Relaxation relaxation_;
  Solver solver_;
  Point nearest_;
};

/// Taken off a projection's distance, for the solver's tolerance.
inline constexpr double kProjectionSlack = 1e-8;

}  // namespace elsewise
