#include "space/domain.h"

#include <algorithm>
#include <cmath>

namespace elsewise {
namespace {

/// Distances that agree this closely are a tie; rounding alone separates them.
constexpr double kTieTolerance = 1e-9;

}  // namespace

bool Distance::beats(const Distance& other, double tolerance) const {
  const double factor = 1 - std::max(tolerance, kTieTolerance);
  return value < other.value * factor || (value <= other.value * (1 + kTieTolerance) && tie < other.tie * factor);
}

double LinearLimit::sum(std::span<const double> numbers) const {
  long double total = 0;
  for (std::size_t i = 0; i < factors.size(); ++i)
    total += static_cast<long double>(factors[i]) * (numbers[i] - from[i]);
  return static_cast<double>(total);
}

bool LinearLimit::holds(std::span<const double> numbers) const {
  double size = 0;
  for (std::size_t i = 0; i < factors.size(); ++i) size += std::abs(factors[i] * (numbers[i] - from[i]));
  // Half a spacing each, for the factors, the moves, the sum and the limit.
  const double allowed = slack + 2 * kDoubleSpacing * size;
  const double total = sum(numbers);
  return low - total <= allowed && total - high <= allowed;
}

std::vector<std::size_t> Domain::changed_features(const Point& point) const {
  std::vector<std::size_t> changed;
  for (std::size_t feature = 0; feature < features(); ++feature) {
    if (changes(point, feature)) changed.push_back(feature);
  }
  return changed;
}

void Domain::snap(Point& point) const {
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Axis& axis = axes[i];
    if (point.numbers[i] != axis.own || axis.own < axis.low || axis.own > axis.high)
      point.numbers[i] = axis.snap(point.numbers[i]);
  }
}

void Domain::undo_forbidden_levels(Point& point) const {
  for (std::size_t c = 0; c < choices.size(); ++c) {
    if (!choices[c].allows(point.levels[c])) point.levels[c] = choices[c].own;
  }
}

void Domain::tidy(Point& point) const {
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (axes[i].step > 0) point.numbers[i] = std::clamp(axes[i].tidy(point.numbers[i]), axes[i].low, axes[i].high);
  }
}

Distance Domain::distance(std::span<const double> numbers, std::span<const int> levels) const {
  double sum = 0;
  double tie = 0;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const double length = axes[i].length(numbers[i]);
    sum = accumulate(norm, sum, length);
    tie += length;
  }
  for (std::size_t c = 0; c < choices.size(); ++c) {
    const double length = choices[c].length[levels[c]];
    sum = accumulate(norm, sum, length);
    tie += length * choices[c].tie_factor;
  }
  return {root(norm, sum), norm == Norm::infinity ? tie : 0};
}

Domain Domain::within(double radius) const {
  Domain near = *this;
  if (radius == kInfinity) return near;
  radius *= 1 + kTieTolerance;
  for (Axis& axis : near.axes) {
    const double low = std::clamp(axis.above(axis.reach(radius).low), axis.low, axis.high);
    axis.high = std::clamp(axis.below(axis.reach(radius).high), low, axis.high);
    axis.low = low;
  }
  for (Choice& choice : near.choices) {
    std::ranges::replace_if(
        choice.length, [&](double length) { return length > radius; }, kInfinity);
  }
  return near;
}

Domain Domain::with_every_level() const {
  Domain open = *this;
  for (Choice& choice : open.choices) std::ranges::replace(choice.length, kInfinity, 4 * level_distance(norm));
  return open;
}

bool Domain::is_just_the_row() const {
  const auto stays = [](const Choice& choice) {
    return std::ranges::count(choice.length, kInfinity) + 1 == std::ssize(choice.length);
  };
  return std::ranges::all_of(axes, &Axis::is_fixed) && std::ranges::all_of(choices, stays) && contains(row);
}

bool Domain::has_grid() const {
  return std::ranges::any_of(axes, [](const Axis& axis) { return axis.step > 0 && !axis.is_fixed(); });
}

bool Domain::links_hold(const Point& point) const {
  return std::ranges::all_of(links, [&](const LinearLimit& link) { return link.holds(point.numbers); });
}

std::size_t Domain::changes_under(const Cap& cap, const Point& point) const {
  return std::ranges::count_if(cap.features, [&](std::size_t feature) { return changes(point, feature); });
}

bool Domain::caps_hold(const Point& point) const {
  return std::ranges::all_of(caps, [&](const Cap& cap) { return changes_under(cap, point) <= cap.most; });
}

bool Domain::contains(const Point& point) const {
  for (std::size_t c = 0; c < choices.size(); ++c) {
    if (!choices[c].allows(point.levels[c])) return false;
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (!axes[i].allows(point.numbers[i])) return false;
  }
  return links_hold(point) && caps_hold(point);
}

}  // namespace elsewise
