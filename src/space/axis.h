#pragma once

#include <span>

#include "elsewise/answer.h"
#include "numeric/decimal.h"

namespace elsewise {

/// Where one number of one row may go, and what that costs. All values are in raw units.
struct Axis {
  double own = 0;  ///< The row's value. It may be outside [low, high], and then must change.
  double low = 0;  ///< Both ends are allowed values.
  double high = 0;
  double origin = 0;  ///< The grid is origin + k * step, and also `own`. Without a grid this is `own`.
  double step = 0;    ///< 0 if the number is continuous.
  double up = 1;      ///< Distance for each unit of rise.
  double down = 1;
  std::span<const double> codes;  ///< Never a destination.

  [[nodiscard]] bool is_fixed() const { return low >= high; }
  /// Whether arithmetic on the grid has no rounding, as with whole numbers.
  [[nodiscard]] bool has_exact_grid() const { return step > 0 && is_exact(origin) && is_exact(step); }
  [[nodiscard]] double least_rate() const { return up < down ? up : down; }
  [[nodiscard]] double length(double value) const { return value > own ? (value - own) * up : (own - value) * down; }
  /// The values whose length is at most `budget`, whatever the ends and the grid.
  [[nodiscard]] Range reach(double budget) const { return {own - budget / down, own + budget / up}; }
  /// The nearest value at or below `value` that the grid and the codes allow, whatever the ends; and above.
  [[nodiscard]] double below(double value) const;
  [[nodiscard]] double above(double value) const;
  /// The next value of the grid, and the one before.
  [[nodiscard]] double after(double value) const;
  [[nodiscard]] double before(double value) const;
  /// The nearest allowed value.
  [[nodiscard]] double snap(double value) const;
  [[nodiscard]] bool allows(double value) const;
  /// `value` without the noise of binary arithmetic on `own`: 0.1 + 0.2 gives 0.3.
  [[nodiscard]] double tidy(double value) const;
};

}  // namespace elsewise
