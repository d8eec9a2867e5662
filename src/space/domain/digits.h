#pragma once

#include "space/features/space.h"

namespace elsewise {

/// The numbers with at most `count` significant digits, as a grid whose step is a power of ten between two limits.
/// Each of its values is the double nearest to the decimal that it stands for.
struct Digits {
  Digits() = default;
  /// No finer than the column's data. The leading digits that a year or a timestamp shares with the rest of its column
  /// do not count.
  Digits(int significant, const Number& number);

  /// Whether there is such a grid at all.
  explicit operator bool() const { return count > 0; }
  [[nodiscard]] double step_at(double value) const;
  /// The first value of the grid from `value` on: upwards if `sign` is 1, and downwards if it is -1.
  [[nodiscard]] double first_from(double value, double sign) const;

  int count = 0;
  int finest = 0;  ///< Exponents of ten.
  int coarsest = 0;

 private:
  [[nodiscard]] int exponent_at(double value) const;
};

}  // namespace elsewise
