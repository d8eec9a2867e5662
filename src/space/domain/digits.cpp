#include "space/domain/digits.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace elsewise {
namespace {

/// Digits are counted from the leading one of at most this many ranges of the data.
constexpr double kCountedRanges = 5;
/// Doubles hold the powers of ten up to this one exactly.
constexpr int kExactPowers = 22;
/// A grid has no more digits than doubles tell apart, with room for sums.
constexpr int kResolvedDigits = 15;

double power_of_ten(int exponent) {
  static constexpr auto kPowers = [] {
    std::array<double, kExactPowers + 1> powers{1};
    for (std::size_t k = 1; k < powers.size(); ++k) powers[k] = 10 * powers[k - 1];
    return powers;
  }();
  return exponent <= kExactPowers ? kPowers[exponent] : std::pow(10.0, exponent);
}

/// One rounding, of exact operands, gives the nearest double.
double times_ten_to(double whole, int exponent) {
  return exponent >= 0 ? whole * power_of_ten(exponent) : whole / power_of_ten(-exponent);
}

/// The exponent of the leading digit of a size above 0.
int leading(double size) {
  const auto guess = static_cast<int>(std::floor(std::log10(size)));
  return times_ten_to(1, guess) > size ? guess - 1 : guess;
}

}  // namespace

Digits::Digits(int significant, const Number& number) : count(significant) {
  const double largest = std::max(std::abs(number.ordinary_low), std::abs(number.ordinary_high));
  if (largest == 0) return;
  const double range = number.ordinary_high - number.ordinary_low;
  coarsest = leading(range > 0 ? kCountedRanges * range : largest) - count + 1;
  const int of_smallest = std::min(coarsest, leading(number.smallest) - count + 1);
  finest = std::max({-(number.whole ? std::min(number.places, 0) : number.places), of_smallest,
                     leading(largest) - kResolvedDigits + 1});
  coarsest = std::max(coarsest, finest);
}

int Digits::exponent_at(double value) const {
  int exponent = coarsest;
  while (exponent > finest && std::abs(value) < times_ten_to(1, exponent + count - 1)) --exponent;
  return exponent;
}

double Digits::step_at(double value) const { return times_ten_to(1, exponent_at(value)); }

double Digits::first_from(double value, double sign) const {
  // Both ends of a decade are on its own grid, so rounding never skips a value of the next.
  const int exponent = exponent_at(value);
  const double steps = std::round(times_ten_to(value, -exponent));
  const double nearest = times_ten_to(steps, exponent);
  return (sign * (nearest - value) >= 0 ? nearest : times_ten_to(steps + sign, exponent)) + 0.0;
}

}  // namespace elsewise
