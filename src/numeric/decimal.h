// A double stands for the decimal number that a person wrote: 0.1 means one tenth, though no double is that.
#pragma once

#include <cmath>
#include <limits>

#include "numeric/double_double.h"

namespace elsewise {

/// Neighbouring doubles differ by at most this share of their size.
inline constexpr double kDoubleSpacing = std::numeric_limits<double>::epsilon();

/// Whether a value is a whole number of eighths. Such a double is taken as it is, and sums of them have no rounding
/// below 2^50.
inline bool is_exact(double value) { return 8 * value == std::floor(8 * value); }

/// The decimal that `value` stands for, with more digits than a double has.
DoubleDouble as_written(double value);
/// More than the share of its size by which a sum or a product of those may be off.
inline constexpr double kWrittenSpacing = 0x1p-61;

/// How many places after the point the shortest spelling of `value` needs.
int decimal_places(double value);

/// Whether doubles of this size tell apart all decimals with so many places, even after a few roundings.
bool resolves(double size, int places);

/// The double nearest to `value` rounded to a number of decimal places; `value` itself if they are negative.
double round_to_places(double value, int places);

}  // namespace elsewise
