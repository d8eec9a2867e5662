#pragma once

#include <optional>
#include <vector>

#include "density/lof_bound.h"
#include "methods/prove/box.h"
#include "methods/relaxation.h"
#include "problem/problem.h"

namespace elsewise {

/// What one bound may cost: a zonotope pass; that with tuned slopes; or a substitution for every open unit.
enum class Effort { plain, tuned, tight };

/// Shows that a box holds no answer within a radius, or else narrows it and raises its bound.
class BoxBounder {
 public:
  explicit BoxBounder(Problem& problem);

  /// By the model. False if the box is excluded; otherwise nearest() is the closest point that is not.
  bool bound_margin(Box& box, double radius, Effort effort);
  /// Whether, going by its ancestors, a bound on the box would be too loose to exclude any of it.
  bool is_too_wide(const Box& box);
  /// Whether every point of the box is an outlier.
  bool is_implausible(const Box& box);

  [[nodiscard]] const Point& nearest() const { return nearest_; }

 private:
  void load(const Box& box);
  const Point& centre_of(const Box& box);
  /// At the centre. The last one is remembered.
  double centre_margin(const Box& box);
  void note_looseness(Box& box, const LinearBound& cut);
  void drop_dead_units(Box& box);
  void enclose(const Box& box, double radius, Effort effort);
  [[nodiscard]] bool is_well_scaled() const;
  bool project(Box& box, double radius);

  Problem& problem_;
  BoxLimits limits_;
  Domain local_;  ///< The problem's, with the ends of the box at hand.
  Enclosure<float> enclosure_;
  std::optional<LofBound> lof_bound_;
  std::vector<Target::LinearMargin> margins_;
  std::vector<LinearBound> cuts_;
  std::vector<Ball> balls_;
  std::vector<std::weak_ptr<const Network<float>>> parts_;
  Relaxation relaxation_;
  Solver solver_;
  Point nearest_;
  Point centre_;
  Point scored_;
  double scored_margin_ = 0;
  std::vector<double> looseness_;
};

}  // namespace elsewise
