#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "methods/batched/asker.h"

namespace elsewise {

/// The moves of single features from one point, its *anchor*. Taking their effects to add up gives a model of the
/// lead, which is exact for a sum of one function of each feature, whether those are smooth or have steps.
class Survey {
 public:
  struct Stop {
    double value = 0;  ///< A number, or a level's place.
    double length = 0;
    Asker::Ticket ticket = 0;
    double gain = 0;      ///< Of the lead, over the anchor's.
    double lof_rise = 0;  ///< Of the LOF's excess; 0 unless the limit binds.
  };

  /// Adds the moves to the batch. With `is_fine`, they are dense around each of the anchor's changes.
  Survey(Asker& asker, Point anchor, bool is_fine);
  /// Fills in the gains, once the batch has been asked.
  void read(Asker& asker);

  [[nodiscard]] const Point& anchor() const { return anchor_; }
  [[nodiscard]] double lead() const { return lead_; }
  /// By rising value. They include the anchor's own.
  [[nodiscard]] std::span<const Stop> stops(std::size_t feature) const { return stops_[feature]; }
  /// The lead's secant along each number, between the stops next to the anchor.
  [[nodiscard]] std::vector<double> slopes() const;

 private:
  Point anchor_;
  Asker::Ticket ticket_;
  double lead_ = 0;
  std::vector<std::vector<Stop>> stops_;
};

}  // namespace elsewise
