#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "methods/local/descent.h"
#include "methods/local/probes.h"
#include "methods/shared/incumbent.h"

namespace elsewise {

/// Searches one slice at a time, by gradients and probes, and offers what it finds to an Incumbent.
class SliceSearch {
 public:
  /// Where the LOF limit counts, `hint` is a point to look around, such as the best one without that limit.
  SliceSearch(Problem& problem, Incumbent& best, std::optional<Point> hint);

  /// The first accepted point that was reached, or else the highest. It shows which way acceptance lies.
  [[nodiscard]] const Point& guide() const { return guide_; }

  /// The Domain's nearest point in a slice.
  std::optional<Point> base_of(std::span<const int> levels);
  /// The same, or else one nearby in which other levels make up for a condition that these break.
  std::optional<Point> base_near(std::span<const int> levels, std::optional<std::size_t> held);
  /// Newton steps from a slice's base, and a descent from where they land.
  void try_newton(const Point& base);
  /// A descent from any point, after moving it into the Domain and onto the valid side.
  void try_start(Point start);
  /// Rounds of probes in a slice, with descents from the most promising. It stops after `patience` without gain.
  void explore(const Point& base, std::size_t patience);
  /// Looks closely around the best point.
  void finish();

 private:
  struct Lead {
    double promise;  ///< A guess at the distance that a descent from the probe would reach.
    std::size_t probe;
  };

  /// One of the most promising probes so far in a slice, no two of them near each other.
  struct Elite {
    double promise = 0;
    Point point;
  };

  void refine(Trial& trial);
  /// Scores the batch of probes, and descends from up to `descents` of them. True if the best improved notably.
  bool examine(const Point& base, std::size_t descents);
  void update_elite(const Point& base);
  [[nodiscard]] bool is_near(const Point& point, const Point& other, const Point& base) const;

  Problem& problem_;
  const Domain& domain_;
  Incumbent& best_;
  std::optional<Point> hint_;
  bool with_lof_;
  Projector projector_;
  Descent descent_;
  Probes probes_;
  Point guide_;
  double guide_clearance_ = -kInfinity;
  Trial trial_;
  std::vector<Point> visited_;
  /// Where descents ended. Grids and the LOF make two arrivals differ, so with those this stays empty.
  std::vector<Point> ends_;
  std::optional<Point> scored_base_;
  double base_clearance_ = 0;
  std::vector<Elite> elite_;
  std::vector<double> clearances_;
  std::vector<Lead> leads_;
};

}  // namespace elsewise
