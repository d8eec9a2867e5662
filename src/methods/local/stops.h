#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "methods/shared/cells.h"
#include "problem/problem.h"

namespace elsewise {

/// The values of each feature that a search without gradients tries: every level; the nearest value of each cell
/// between the model's cuts, also those on a derived number that it is a parent of; and, if the model has slopes,
/// values that thin out with their distance from the row.
class Stops {
 public:
  struct Stop {
    double value;   ///< A number, or a level.
    double length;  ///< From the row.
    double clearance = 0;
  };

  explicit Stops(Problem& problem);

  [[nodiscard]] const Cells& cells() const { return cells_; }
  /// In order.
  [[nodiscard]] std::span<const Stop> of(std::size_t feature) const { return stops_[feature]; }
  /// The part of them that the last scan scored. Each has the clearance of its point with that one feature moved there.
  [[nodiscard]] std::span<const Stop> scanned(std::size_t feature) const { return scanned_[feature]; }
  /// Drops the stops that are longer.
  void keep_within(double radius);
  /// Scores the moves that add at most `spare` to the power sum of the point's distance. Returns its own clearance.
  double scan(const Point& point, double spare);

 private:
  void place_numbers(double radius);
  /// Adds the values at which the number alone, on its way from the row to `end`, takes a derived one past a cut.
  void add_derived_cuts(std::size_t number, double end, std::vector<double>& values) const;
  /// Gives each scanned stop one model's clearance, or combines that with what it has. Returns the point's own.
  template <bool kCombines>
  double scan_model(Problem& model, const Point& point, double scale);
  void choose_scanned(const Point& point, double spare);

  Problem& problem_;
  const Domain& domain_;
  Cells cells_;
  std::vector<std::vector<Stop>> stops_;
  std::vector<std::span<Stop>> scanned_;
  Moves moves_;
  std::vector<double> scores_;
};

}  // namespace elsewise
