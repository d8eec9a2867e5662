#pragma once

#include <optional>
#include <vector>

#include "density/lof_bound.h"
#include "methods/prove/box.h"
#include "methods/relaxation.h"
#include "problem/problem.h"

namespace elsewise {

/// Shows that a box holds no answer within a radius, or else narrows it and raises its bound.
class BoxBounder {
 public:
  explicit BoxBounder(Problem& problem);

  /// By the model. False if the box is excluded; otherwise nearest() is the closest point that is not.
  /// `tunings` rounds tune the bound's slopes.
  bool bound_margin(Box& box, double radius, int tunings);
  /// Whether every point of the box is an outlier.
  bool is_implausible(const Box& box);

  [[nodiscard]] const Point& nearest() const { return nearest_; }
  /// By number, from the last bound_margin: its share of the bound's looseness, and the margin's change across it.
  [[nodiscard]] std::span<const double> looseness() const { return looseness_; }
  [[nodiscard]] std::span<const double> swing() const { return swing_; }

 private:
  void load(const Box& box);
  void enclose(const Box& box, double radius);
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
  Relaxation relaxation_;
  Solver solver_;
  Point nearest_;
  Point centre_;
  std::vector<double> looseness_;
  std::vector<double> swing_;
};

}  // namespace elsewise
