#pragma once

#include <span>
#include <vector>

#include "density/density.h"
#include "space/axis.h"

namespace elsewise {

/// Bounds the LOF from below over a box of one slice. Some rows are neighbours everywhere in the box, some may be, and
/// the rest never are; the bound fills the open places with the least reaches and the least densities.
class LofBound {
 public:
  LofBound(const Density& density, Density::Workspace& workspace) : density_(density), workspace_(workspace) {}

  /// `middle` is that of the box that the axes' ends give. 0 if too many rows are near for a bound to be useful.
  double least(std::span<const Axis> axes, const Point& middle);

 private:
  struct Candidate {
    Neighbor from_centre;
    double nearest;  ///< Its least and greatest distance to the box.
    double farthest;
    bool is_sure;
  };

  /// Whether `outer` comes before `inner` somewhere in the box.
  [[nodiscard]] bool can_pass(const Candidate& outer, const Candidate& inner) const;

  const Density& density_;
  Density::Workspace& workspace_;
  Point centre_;                     ///< In the units of the index.
  std::vector<double> half_widths_;  ///< Encoded.
  std::vector<Candidate> candidates_;
  std::vector<double> reaches_;
  std::vector<double> densities_;
};

}  // namespace elsewise
