#pragma once

#include <optional>
#include <vector>

#include "methods/batched/asker.h"

namespace elsewise {

/// The most promising points that have been asked, no two of them alike: accepted ones that are near, and rejected
/// ones that have come far for their distance.
class Prospects {
 public:
  explicit Prospects(Asker& asker) : asker_(asker), domain_(asker.domain()) {}

  /// Chooses anew, from those kept and these.
  void update(std::vector<Asker::Sample> samples);
  /// The best point, and then these by falling promise.
  [[nodiscard]] std::vector<Point> points() const;

  /// Notes that a point has been surveyed. False if it was before.
  bool visit(const Point& anchor);
  /// The most promising that is unlike all the visited ones.
  [[nodiscard]] std::optional<Point> unvisited() const;

 private:
  /// A guess at the distance of an answer near a sample, as a share of the best. Infinite if it tells nothing.
  double outlook(const Asker::Sample& sample);
  /// Whether two points have the same levels, and numbers that differ by less than this share of their moves.
  [[nodiscard]] bool are_alike(const Point& one, const Point& other, double share) const;

  Asker& asker_;
  const Domain& domain_;
  std::vector<Asker::Sample> kept_;
  std::vector<Point> visited_;
};

}  // namespace elsewise
