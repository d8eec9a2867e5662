// What a proof claims of one box, and why. Tests replay these claims through a slow prover. Certificates do not use
// them: src/certificate/ makes a proof of its own.
#pragma once

#include <functional>
#include <vector>

#include "methods/bounds/network/concavity_cut.h"
#include "methods/boxes/box.h"

namespace elsewise {

/// The claim: no valid point of the box is nearer to the row than the radius. Where ReLUs were split, the box holds
/// only the points that have the phases in its memos.
struct ClosedBox {
  enum class Reason {
    concavity_cut,  ///< No point within the radius has a share of 1 along the `rays`.
    constraint,     ///< A Constraint, such as the LOF limit, holds nowhere.
    margin,         ///< No point within the radius has all the `cuts` at least 0, or the trees' bound excludes it.
    point,          ///< The bounds left one point, which was scored exactly.
  };

  Box box;
  double radius = 0;
  Reason reason = Reason::margin;
  std::vector<Ray> rays{};
  /// Each is at least 0 at those answers within the radius that the earlier ones leave.
  std::vector<LinearBound> cuts{};
};

/// Several threads may call it at once.
using ClosedBoxObserver = std::function<void(const ClosedBox&)>;

}  // namespace elsewise
