// Linear stand-ins for a Domain's conditions, by which a projection steers. They are exact for a linear condition. For
// others they hold only near the point where they were taken, and of several ways to meet a condition they choose the
// one that looks nearest. So they serve a search, and no proof.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "space/domain/rule_extent.h"

namespace elsewise {

/// slopes . numbers >= floor, in raw units.
struct Cut {
  std::vector<double> slopes;
  double floor = 0;
};

class Tangents {
 public:
  explicit Tangents(const Domain& domain) : domain_(domain), rules_(domain) {}

  /// For the inequalities that must hold whatever else does. The cuts last until the next call.
  std::span<const Cut> around(const Point& point);
  /// For what a point breaks, aiming inside by the distance `aim`. A point that only rounding keeps from an equality is
  /// put on it. If no move of the numbers would help, there is a cut that nothing meets.
  std::span<const Cut> against(Point& point, double aim);

 private:
  /// Makes the point the one at hand. False if a formula is undefined there.
  bool enter(const Point& point);
  void round_onto_conditions(Point& point) const;
  void add_standing(const Expression& test, std::size_t node, bool wanted);
  // Each of these adds cuts, and returns about how far the point is from meeting them.
  double demand(const Expression& test, std::size_t node, bool wanted);
  double demand_member(const Expression& test, const Expression::Node& among);
  /// That sign * (the node's value - target) >= 0.
  double demand_past(const Expression& test, std::size_t node, double sign, double target, double aim);
  /// Keeps the cuts of the nearer of two demands.
  template <class First, class Second>
  double nearer_of(const First& first, const Second& second);
  [[nodiscard]] double value(const Expression& test, std::size_t node) const {
    return test.value(node, point_.numbers, point_.levels);
  }

  const Domain& domain_;
  RuleExtent rules_;
  Point point_;
  double aim_ = 0;
  std::vector<Cut> cuts_;
};

}  // namespace elsewise
