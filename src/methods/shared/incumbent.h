#pragma once

#include <optional>

#include "problem/problem.h"

namespace elsewise {

/// The nearest valid point so far, which the stages of a search or a proof share.
class Incumbent {
 public:
  /// With `with_lof` false, a point counts as valid whatever its LOF.
  Incumbent(Problem& problem, bool with_lof) : problem_(problem), with_lof_(with_lof && problem.has_lof_limit()) {}

  [[nodiscard]] bool with_lof() const { return with_lof_; }
  [[nodiscard]] const std::optional<Point>& point() const { return point_; }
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
  void take(const Point& point, const Distance& distance);

  Problem& problem_;
  bool with_lof_;
  std::optional<Point> point_;
  Distance distance_ = kNoDistance;
};

}  // namespace elsewise
