#include "space/axis.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace elsewise {
namespace {

/// The decimal digits that survive a few sums and products of doubles, and the relative noise below them.
constexpr int kReliableDigits = 14;
constexpr double kNoise = 1e-13;
/// Noise is never more than this share of a step, or without a grid of the move, unless doubles are that far apart.
constexpr double kNoiseInStep = 1e-6;
constexpr double kNoiseInMove = 1e-10;

/// How far `value` may lie from a grid point or a code, and still be it.
double noise(const Axis& axis, double value) {
  if (axis.has_exact_grid()) return 0;
  const double move = std::abs(value - axis.origin);
  const double usual = kNoise * (std::abs(value) + std::abs(axis.origin));
  if (axis.step == 0) return std::min(usual, kNoiseInMove * move);
  const double rounding = kDoubleSpacing * (move + std::abs(value) + std::abs(axis.origin) / 2);
  return std::min(axis.step / 4, std::max(rounding, std::min(usual, kNoiseInStep * axis.step)));
}

bool is_code(const Axis& axis, double value) {
  return std::ranges::any_of(axis.codes, [&](double code) { return std::abs(value - code) <= noise(axis, value); });
}

/// A value that noise cannot mistake for this one: above it if `sign` is 1, and below it if it is -1.
double just_past(const Axis& axis, double value, double sign) {
  const double past = value + sign * 2 * noise(axis, value);
  return past != value ? past : std::nextafter(value, sign * std::numeric_limits<double>::infinity());
}

/// The first allowed value from `value` on, in the direction of `sign`.
double first_allowed(const Axis& axis, double value, double sign) {
  if (axis.step == 0) {
    while (std::isfinite(value) && is_code(axis, value)) value = just_past(axis, value, sign);
    return value;
  }
  double steps = std::round((value - axis.origin) / axis.step);
  if (sign * (value - (axis.origin + steps * axis.step)) > noise(axis, value)) steps += sign;
  for (std::size_t skipped = 0; skipped < axis.codes.size(); ++skipped) {
    if (is_code(axis, axis.origin + steps * axis.step)) steps += sign;
  }
  const double on_grid = axis.origin + steps * axis.step + 0.0;
  return sign * (axis.own - value) >= 0 && sign * (on_grid - axis.own) > 0 ? axis.own : on_grid;
}

}  // namespace

double Axis::below(double value) const { return first_allowed(*this, value, -1); }
double Axis::above(double value) const { return first_allowed(*this, value, 1); }
double Axis::after(double value) const { return above(just_past(*this, value, 1)); }
double Axis::before(double value) const { return below(just_past(*this, value, -1)); }

double Axis::snap(double value) const {
  if (value <= low || value >= high) return std::clamp(value, low, high);
  const double under = below(value);
  const double over = above(value);
  return std::clamp(value - under <= over - value ? under : over, low, high);
}

bool Axis::allows(double value) const {
  if (!(value >= low && value <= high)) return false;
  if (value == own) return true;
  if (is_code(*this, value)) return false;
  return step == 0 || std::abs(value - (origin + std::round((value - origin) / step) * step)) <= noise(*this, value);
}

double Axis::tidy(double value) const {
  if (value == own || value == std::floor(value)) return value;
  const double magnitude = std::max(std::abs(value), std::abs(origin));
  const int places = step > 0 ? std::max(decimal_places(origin), decimal_places(step))
                              : kReliableDigits - 1 - static_cast<int>(std::floor(std::log10(magnitude)));
  double rounded = value;
  if (resolves(magnitude, places)) {
    rounded = round_to_places(value, places);
  } else if (step > 0) {
    rounded = static_cast<double>(as_written(origin) + std::round((value - origin) / step) * as_written(step));
  }
  return std::abs(rounded - value) <= noise(*this, value) ? rounded : value;
}

}  // namespace elsewise
