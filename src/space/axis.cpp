#include "space/axis.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace elsewise {
namespace {

/// The decimal digits that survive a few sums and products of doubles, and the relative noise below them.
constexpr int kReliableDigits = 14;
constexpr double kNoise = 1e-13;

double noise(const Axis& axis, double value) {
  const double size = kNoise * (std::abs(value) + std::abs(axis.origin));
  return axis.step > 0 ? std::min(size, axis.step / 4) : size;
}

bool is_code(const Axis& axis, double value) {
  return std::ranges::any_of(axis.codes, [&](double code) { return std::abs(value - code) <= noise(axis, value); });
}

/// The first allowed value from `value` on, upwards if `sign` is 1 and downwards if it is -1.
double first_allowed(const Axis& axis, double value, double sign) {
  if (axis.step == 0) return is_code(axis, value) ? value + sign * (4 * noise(axis, value) + kNoise) : value;
  const double slack = noise(axis, value);
  double steps = sign * std::ceil((sign * (value - axis.origin) - slack) / axis.step);
  for (std::size_t skipped = 0; skipped < axis.codes.size(); ++skipped) {
    if (is_code(axis, axis.origin + steps * axis.step)) steps += sign;
  }
  const double on_grid = axis.origin + steps * axis.step;
  return sign * (axis.own - value) >= 0 && sign * (on_grid - axis.own) > 0 ? axis.own : on_grid;
}

}  // namespace

double Axis::below(double value) const { return first_allowed(*this, value, -1); }
double Axis::above(double value) const { return first_allowed(*this, value, 1); }

double Axis::after(double value) const { return above(value + 2 * noise(*this, value) + kNoise * step); }

double Axis::before(double value) const { return below(value - 2 * noise(*this, value) - kNoise * step); }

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
  return step == 0 || std::abs(value - origin - std::round((value - origin) / step) * step) <= noise(*this, value);
}

double Axis::tidy(double value) const {
  if (value == own || value == std::floor(value)) return value;
  const double magnitude = std::max(std::abs(value), std::abs(origin));
  return round_to_places(value, kReliableDigits - 1 - static_cast<int>(std::floor(std::log10(magnitude))));
}

double round_to_places(double value, int places) {
  if (places < 0) return value;
  std::array<char, 64> text{};
  const auto written = std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed, places);
  if (written.ec == std::errc{}) std::from_chars(text.begin(), written.ptr, value);
  return value + 0.0;
}

}  // namespace elsewise
