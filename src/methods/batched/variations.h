// Proposals that need no grade from the model, and so serve a bare verdict and the flats between steps as well.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "methods/batched/asker.h"

namespace elsewise {

class Variations {
 public:
  explicit Variations(Asker& asker);

  /// The nearest accepted rows of the data.
  void propose_rows();
  /// The row with some of the values of an accepted row of the data, or with random moves.
  void propose_fresh(std::size_t count);
  /// Random changes to some points, of which the first are chosen most often.
  void propose_around(std::span<const Point> parents, std::size_t count);

 private:
  Point accepted_row();
  void mutate(Point& point, std::span<const Point> parents);
  /// Moves a feature by up to `length`, or to another level.
  void move(Point& point, std::size_t feature, double length);
  /// Proposes a point with its numbers scaled to about the best distance, where a verdict says most.
  void propose_resized(Point point);

  Asker& asker_;
  const Domain& domain_;
  Random& random_;
  std::vector<Point> near_rows_;
  std::vector<std::size_t> free_;  ///< The features that can change.
};

/// Proposes a point with its moves a little shorter and a little longer, to find the boundary beside it.
void propose_ray(Asker& asker, const Point& point);
/// Moves a point's numbers a share of the way to another's.
void blend(Point& point, const Point& other, double share);
/// A draw whose logarithm is uniform.
double log_uniform(Random& random, double low, double high);

}  // namespace elsewise
