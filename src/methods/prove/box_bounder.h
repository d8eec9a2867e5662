#pragma once

#include <memory>
#include <vector>

#include "methods/boxes/box.h"
#include "methods/boxes/box_geometry.h"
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
  bool is_implausible(const Box& box) { return geometry_.is_implausible(box); }

  [[nodiscard]] const Point& nearest() const { return geometry_.point(); }

 private:
  /// At the centre. The last one is remembered.
  double centre_margin(const Box& box);
  void note_looseness(Box& box, const LinearBound& cut);
  void drop_dead_units(Box& box);
  void enclose(const Box& box, double radius, Effort effort);

  Problem& problem_;
  BoxLimits limits_;
  BoxGeometry geometry_;
  Enclosure<float> enclosure_;
  std::vector<LinearForm> margins_;
  std::vector<LinearBound> cuts_;
  std::vector<Ball> balls_;
  std::vector<std::weak_ptr<const Network<float>>> parts_;
  Point nearest_;
  Point centre_;
  double centre_margin_ = 0;
  std::vector<double> looseness_;
};

}  // namespace elsewise
