#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "methods/shared/cells.h"
#include "problem/problem.h"
#include "problem/working_set.h"

namespace elsewise {

/// The values of each feature that a search without gradients tries: every level; the nearest value of each cell
/// between the model's cuts, also those on a derived number that it is a parent of; and, if the model has slopes,
/// values that thin out with their distance from the row.
///
/// Of several models, a scan asks only those that have been admitted, and its clearances speak of those alone.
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
  /// The cuts of several models together are far more than a climb needs, so scan() takes only every few of their
  /// stops. This chooses them, and must come first. Each `turn` takes others.
  void thin_out(std::size_t turn);
  /// Until the next call, scans keep each number between its value and its stretch. With no stretches, they do not.
  void focus_on(std::vector<Range> stretches) { focus_ = std::move(stretches); }
  [[nodiscard]] bool is_focused() const { return !focus_.empty(); }
  /// Scores the moves that add at most `spare` to the power sum of the point's distance. Returns its own clearance.
  double scan(const Point& point, double spare);
  /// The same for pulling back an accepted point. It may leave out moves that are rejected or, with nothing to spare,
  /// no shorter.
  void scan_accepted(const Point& point, double spare);
  /// Asks all of several models, and admits the one that rejects the point most. False if there is none to admit.
  bool admits_for(const Point& point);

 private:
  void place_numbers(double radius);
  /// Adds the values at which the number alone, on its way from the row to `end`, takes a derived one past a cut.
  void add_derived_cuts(std::size_t number, double end, std::vector<double>& values) const;
  /// Gives each scanned stop the first model's clearance, or combines a later one's with that. Returns the point's own.
  double scan_model(const WorkingSet::Standing& model, const Point& point, bool is_first);
  void choose_scanned(std::span<std::vector<Stop>> stops, const Point& point, double spare);
  void list_moves();

  Problem& problem_;
  const Domain& domain_;
  Cells cells_;
  std::vector<std::vector<Stop>> stops_;
  std::vector<std::vector<Stop>> sparse_stops_;
  std::vector<WorkingSet::Standing> admitted_;
  std::vector<std::span<Stop>> scanned_;
  std::vector<Range> focus_;
  Moves moves_;
  std::vector<double> scores_;
};

}  // namespace elsewise
