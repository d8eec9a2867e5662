#pragma once

#include <optional>

#include "problem/problem.h"

namespace elsewise {

/// The nearest valid point so far, which the stages of a search or a proof share.
class Incumbent {
 public:
  /// With `with_lof` false, a point counts as valid whatever its LOF; and the same for the box beyond it.
  Incumbent(Problem& problem, bool with_lof, bool with_overshoot = true)
      : problem_(problem),
        with_lof_(with_lof && problem.has_lof_limit()),
        with_overshoot_(with_overshoot && problem.has_overshoot()),
        distance_{problem.cutoff(), kInfinity} {}

  [[nodiscard]] bool with_lof() const { return with_lof_; }
  [[nodiscard]] bool with_overshoot() const { return with_overshoot_; }
  [[nodiscard]] const std::optional<Point>& point() const { return point_; }
  /// Without a point, the problem's cutoff.
  [[nodiscard]] const Distance& distance() const { return distance_; }

  /// Takes any point, if it is valid and the nearest so far. True if it is valid.
  bool offer(const Point& point);
  /// The same for a point that the model is known to accept.
  void offer_accepted(const Point& point);
  /// The same for one that is also known to be plausible, where that counts.
  void offer_plausible(const Point& point, const Distance& distance);
  /// Takes the best of the problem's findings, if it is valid and nearer.
  void offer_findings();

 private:
  bool survives(const Point& point) { return !with_overshoot_ || problem_.survives_overshoot(point); }
  void take(const Point& point, const Distance& distance);

  Problem& problem_;
  bool with_lof_;
  bool with_overshoot_;
  std::optional<Point> point_;
  Distance distance_;
};

}  // namespace elsewise
