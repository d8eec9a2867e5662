#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "problem/problem.h"

namespace elsewise {

/// The values of each feature that a search without gradients tries, and a way to score all of them from one point.
class Stops {
 public:
  struct Stop {
    double value;   ///< A number, or a level.
    double length;  ///< From the row.
    double clearance = 0;
    int cell = 0;  ///< For trees.
  };

  explicit Stops(Problem& problem)
      : problem_(problem), domain_(problem.domain()), stops_(domain_.features()), scanned_(stops_.size()) {}
  virtual ~Stops() = default;

  /// Those of a number are in order.
  [[nodiscard]] std::span<const Stop> of(std::size_t feature) const { return stops_[feature]; }
  /// The part of them that the last scan scored. Each has the clearance of its point with that one feature moved there.
  [[nodiscard]] std::span<const Stop> scanned(std::size_t feature) const { return scanned_[feature]; }
  /// Drops the stops that are longer.
  virtual void keep_within(double radius);
  /// Scores the moves that add at most `spare` to the power sum of the point's distance. Returns its own clearance.
  virtual double scan(const Point& point, double spare) = 0;

  static void move(Point& point, std::size_t feature, const Stop& stop);

 protected:
  void add_levels();
  void choose_scanned(const Point& point, double spare);

  Problem& problem_;
  const Domain& domain_;
  std::vector<std::vector<Stop>> stops_;
  std::vector<std::span<Stop>> scanned_;
};

/// For any model: stops that thin out with the distance, scored in one batch.
class SampledStops final : public Stops {
 public:
  explicit SampledStops(Problem& problem);

  void keep_within(double radius) override;
  double scan(const Point& point, double spare) override;

 private:
  void spread(double radius);

  std::vector<Point> points_;
  std::vector<double> clearances_;
};

}  // namespace elsewise
