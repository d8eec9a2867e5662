#include "methods/boxes/box.h"

#include <algorithm>
#include <cmath>

#include "numeric/vectors.h"

namespace elsewise {
namespace {

/// Every limit that arithmetic gives is loosened by this share of its terms, so that rounding cuts nothing off.
constexpr double kOutwards = 1e-11;

}  // namespace

double rounding_of_dot(std::span<const double> slopes, std::span<const double> numbers) {
  double size = 0;
  for (std::size_t i = 0; i < numbers.size(); ++i) size += std::abs(slopes[i] * numbers[i]);
  // A rounding for each term, here and where the constant beside the slopes was summed.
  return static_cast<double>(numbers.size() + 1) * kDoubleSpacing * size;
}

Point Box::centre() const {
  Point point{{}, levels};
  for (const Side& side : sides) point.numbers.push_back((side.low + side.high) / 2);
  return point;
}

bool Box::is_point() const {
  return std::ranges::all_of(sides, [](const Side& side) { return side.low == side.high; });
}

Box BoxLimits::whole() const {
  Box box{0, domain_.row.levels, 0, {}, 0, {}, {}};
  for (const Axis& axis : domain_.axes) box.sides.push_back({axis.low, axis.high, false});
  return box;
}

bool BoxLimits::narrow(Box& box, std::size_t number, double low, double high) const {
  const Axis& axis = domain_.axes[number];
  Box::Side& side = box.sides[number];
  if (low > side.high || high < side.low) return false;
  const double old_low = side.low;
  const double old_high = side.high;
  if (low > side.low) side.low = std::min(old_high, axis.step > 0 ? axis.tidy(axis.above(low)) : low);
  if (high < side.high) side.high = std::max(old_low, axis.step > 0 ? axis.tidy(axis.below(high)) : high);
  // Two spellings of one grid point, such as 0.3 and 3 * 0.1, are one.
  if (axis.step > 0 && std::abs(side.high - side.low) <= kOutwards * axis.step) side.low = side.high;
  return side.low <= side.high;
}

bool BoxLimits::narrow_by_cut(Box& box, std::span<const double> slopes, double sign, double floor) const {
  const std::vector<double>& own = domain_.row.numbers;
  return narrow_by_moves(box, slopes, sign, floor - sign * dot(own, slopes) - rounding_of_dot(slopes, own));
}

bool BoxLimits::narrow_by_moves(Box& box, std::span<const double> slopes, double sign, double floor) const {
  double spare = kOutwards * std::abs(floor) - floor;
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    const double to_low = sign * slopes[i] * (box.sides[i].low - domain_.axes[i].own);
    const double to_high = sign * slopes[i] * (box.sides[i].high - domain_.axes[i].own);
    spare += std::max(to_low, to_high) + kOutwards * (std::abs(to_low) + std::abs(to_high));
  }
  if (spare < 0) return false;
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    const double slope = sign * slopes[i];
    if (slope > 0 && !narrow(box, i, box.sides[i].high - spare / slope, kInfinity)) return false;
    if (slope < 0 && !narrow(box, i, -kInfinity, box.sides[i].low - spare / slope)) return false;
  }
  return true;
}

bool BoxLimits::is_undecided(const Box& box, std::size_t feature) const {
  if (feature >= box.sides.size()) return false;
  const Box::Side& side = box.sides[feature];
  const double own = domain_.axes[feature].own;
  return !side.counted && side.low < side.high && side.low <= own && own <= side.high;
}

std::size_t BoxLimits::certain_changes(const Box& box, const Cap& cap) const {
  return std::ranges::count_if(cap.features, [&](std::size_t feature) {
    const std::size_t numbers = box.sides.size();
    if (feature >= numbers) return box.levels[feature - numbers] != domain_.row.levels[feature - numbers];
    const Box::Side& side = box.sides[feature];
    return side.counted || side.low > domain_.axes[feature].own || side.high < domain_.axes[feature].own;
  });
}

const Cap* BoxLimits::open_cap(const Box& box) const {
  for (const Cap& cap : domain_.caps) {
    const auto undecided = std::ranges::count_if(cap.features, [&](std::size_t f) { return is_undecided(box, f); });
    if (undecided > 0 && certain_changes(box, cap) + undecided > cap.most) return &cap;
  }
  return nullptr;
}

bool BoxLimits::narrow_by_caps(Box& box) const {
  for (const Cap& cap : domain_.caps) {
    const std::size_t changes = certain_changes(box, cap);
    if (changes > cap.most) return false;
    for (const std::size_t feature : cap.features) {
      if (changes < cap.most || !is_undecided(box, feature)) continue;
      box.sides[feature].low = box.sides[feature].high = domain_.axes[feature].own;
    }
  }
  return true;
}

bool BoxLimits::may_change(const Box& box, std::size_t feature) const {
  return certain_changes(box, {{feature}, 0}) > 0 || std::ranges::none_of(domain_.caps, [&](const Cap& cap) {
           return std::ranges::binary_search(cap.features, feature) && certain_changes(box, cap) >= cap.most;
         });
}

void BoxLimits::split(Box& box, Box& other, std::size_t number, bool for_cap, std::optional<double> value) const {
  const Axis& axis = domain_.axes[number];
  Box::Side& side = box.sides[number];
  Box::Side& upper = other.sides[number];
  if (for_cap) {
    side.low = side.high = axis.own;
    upper.counted = true;
    return;
  }
  // A hair off the middle, so that on a grid the cut falls between two points.
  double at = side.low + side.width() * 0.49999;
  if (value && !axis.allows(*value) && *value > side.low && *value < side.high) at = *value;
  // Between two neighbouring doubles there is nothing.
  const double next = at > side.low ? at : std::nextafter(at, side.high);
  side.high = axis.step > 0 ? std::max(side.low, axis.tidy(axis.below(at))) : at;
  upper.low = axis.step > 0 ? std::min(upper.high, axis.tidy(axis.after(side.high))) : next;
}

void BoxLimits::nearest(const Box& box, Point& point) const {
  point.levels = box.levels;
  point.numbers.resize(box.sides.size());
  for (std::size_t i = 0; i < box.sides.size(); ++i) {
    point.numbers[i] = std::clamp(domain_.axes[i].own, box.sides[i].low, box.sides[i].high);
  }
}

bool BoxLimits::narrow_by_rules(Box& box, double radius) const {
  if (!narrow_by_caps(box)) return false;
  for (const LinearLimit& link : domain_.links) {
    if (link.low > -kInfinity && !narrow_by_moves(box, link.factors, 1, link.low - link.slack)) return false;
    if (link.high < kInfinity && !narrow_by_moves(box, link.factors, -1, -link.high - link.slack)) return false;
  }
  nearest(box, scratch_);
  const double least = domain_.distance(scratch_).value;
  box.bound = std::max(box.bound, least);
  if (box.bound >= radius) return false;

  const Norm norm = domain_.norm;
  for (std::size_t i = 0; i < box.sides.size() && radius < kInfinity; ++i) {
    const Axis& axis = domain_.axes[i];
    const double others =
        norm == Norm::infinity ? 0 : power(norm, least) - power(norm, axis.length(scratch_.numbers[i]));
    const double room = root(norm, power(norm, radius) * (1 + kOutwards) - others);
    if (!narrow(box, i, axis.own - room / axis.down, axis.own + room / axis.up)) return false;
    if (!box.ball) continue;
    const double reach = box.ball->radius / axis.least_rate();
    if (!narrow(box, i, box.ball->centre[i] - reach, box.ball->centre[i] + reach)) return false;
  }
  return narrow_by_caps(box);
}

}  // namespace elsewise
