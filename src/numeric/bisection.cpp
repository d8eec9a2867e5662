#include "numeric/bisection.h"

#include <bit>
#include <cstdint>
#include <limits>
#include <numeric>

namespace elsewise {
namespace {

/// Doubles and integers in the same order; it is its own inverse.
std::int64_t mirror(std::int64_t bits) { return bits < 0 ? std::numeric_limits<std::int64_t>::min() - bits : bits; }

}  // namespace

double last_alike(Range within, const std::function<bool(double)>& test) {
  const auto at = [](std::int64_t place) { return std::bit_cast<double>(mirror(place)); };
  std::int64_t low = mirror(std::bit_cast<std::int64_t>(within.low));
  std::int64_t high = mirror(std::bit_cast<std::int64_t>(within.high));
  const bool first = test(within.low);
  if (test(within.high) == first) return within.high;
  while (low + 1 < high) {
    const std::int64_t middle = std::midpoint(low, high);
    (test(at(middle)) == first ? low : high) = middle;
  }
  return at(low);
}

}  // namespace elsewise
