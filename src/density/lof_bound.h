#pragma once

#include <span>
#include <vector>

#include "density/density.h"
#include "space/domain/axis.h"

namespace elsewise {

/// Bounds the LOF from below over a box of one slice. Some rows are neighbours everywhere in the box, some may be, and
/// the rest never are; the bound fills the open places with those that give the least LOF.
class LofBound {
 public:
  LofBound(const Density& density, Density::Workspace& workspace) : density_(density), workspace_(workspace) {}

  /// `middle` is that of the box that the axes' ends give. 0 if too many rows are near for a bound to be useful.
  /// A bound that cannot pass `limit` is left rough.
  double least(std::span<const Axis> axes, const Point& middle, double limit);

 private:
  struct Candidate {
    Neighbor from_centre;
    double nearest;  ///< Its least and greatest distance to the box.
    double farthest;
    bool is_sure;
  };

  /// Of one neighbour, or summed over some. The LOF is in proportion to the product of the sums over all.
  struct Terms {
    double reach = 0;
    double density = 0;

    [[nodiscard]] double product() const { return reach * density; }
    [[nodiscard]] double weighed(const Terms& weights) const {
      return reach * weights.reach + density * weights.density;
    }
  };

  /// The sums of the choice of neighbours for which they are least under these weights.
  Terms least_choice(const Terms& weights);
  /// The least product of any choice, or else one that is no greater and at most `enough`.
  double least_product(double enough);
  /// Puts the candidates in order, drops those that k rows always precede, and makes sure of those that k never do.
  void count_ranks();
  /// Fills in the terms of the candidates.
  void gather_terms();
  /// In a run of unsure rows that cannot pass each other, such as twins, a choice takes the first few. So a low
  /// density late in the run is averaged with those before it. The candidates must be in order.
  void average_runs();
  /// Whether `outer` comes before `inner` somewhere in the box.
  [[nodiscard]] bool can_pass(const Candidate& outer, const Candidate& inner) const;

  const Density& density_;
  Density::Workspace& workspace_;
  Point centre_;                     ///< In the units of the index.
  std::vector<double> half_widths_;  ///< Encoded.
  std::vector<Candidate> candidates_;
  Terms sure_;
  std::vector<Terms> unsure_;
  std::size_t open_ = 0;  ///< The places that the unsure rows fill.
};

}  // namespace elsewise
