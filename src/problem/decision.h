#pragma once

#include <algorithm>
#include <span>

#include "density/density.h"
#include "model/model.h"
#include "problem/accepted_rows.h"
#include "problem/target.h"
#include "space/dataset.h"

namespace elsewise {

/// A model with the Target that it must meet, and the data that says what is typical. Rows with one Target share it.
struct Decision {
  Target target;
  const Space& space;
  const BoundModel& model;
  const Dataset& data;
  const AcceptedRows& accepted;
  const Density* density = nullptr;  ///< Null when the LOF limit is off.

  /// Whether a point's exact scores are a tie that is won, or the end of an interval in every runtime.
  [[nodiscard]] bool is_on_end(Scorer& scorer, const Point& point, std::span<const double> scores) const {
    return target.is_on_end(target.margin(scores)) &&
           (!target.is_interval() || scorer.is_exact_in_float(point, scores[0]));
  }
  /// The margin that the gate asks of a point with these exact scores.
  [[nodiscard]] double safe_margin(Scorer& scorer, const Point& point, std::span<const double> scores) const {
    if (is_on_end(scorer, point, scores)) return 0;
    return target.safe_margin(std::max(model.usual_rounding_error(), scorer.rounding_error(point, scores)));
  }
  /// Whether these exact scores have that margin.
  [[nodiscard]] bool safely_accepts(Scorer& scorer, const Point& point, std::span<const double> scores) const {
    const double margin = target.margin(scores);
    return margin >= 0 && margin >= safe_margin(scorer, point, scores);
  }
};

}  // namespace elsewise
