#include "space/domain/domain.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "numeric/double_double.h"
#include "numeric/vectors.h"

namespace elsewise {
namespace {

/// Distances that agree this closely are a tie; rounding alone separates them.
constexpr double kTieTolerance = 1e-9;

void merge_places(std::vector<std::size_t>& places, std::span<const std::size_t> more) {
  places.insert(places.end(), more.begin(), more.end());
  sort_distinct(places);
}

}  // namespace

bool Distance::beats(const Distance& other, double tolerance) const {
  const double factor = 1 - std::max(tolerance, kTieTolerance);
  return value < other.value * factor || (value <= other.value * (1 + kTieTolerance) && tie < other.tie * factor);
}

double LinearLimit::sum(std::span<const double> numbers) const {
  DoubleDouble total;
  for (std::size_t i = 0; i < factors.size(); ++i) {
    if (factors[i] != 0) total = total + DoubleDouble::product(factors[i], numbers[i] - from[i]);
  }
  return total.high;
}

bool LinearLimit::holds(std::span<const double> numbers) const {
  const double total = sum(numbers);
  if (low <= total && total <= high) return true;
  double size = 0;
  for (std::size_t i = 0; i < factors.size(); ++i) size += std::abs(factors[i] * (numbers[i] - from[i]));
  // Half a spacing each, for the factors, the moves, the sum and the limit.
  const double allowed = slack + 2 * kDoubleSpacing * size;
  return low - total <= allowed && total - high <= allowed;
}

void Domain::add_derived(Derived more) {
  merge_places(named.numbers, {&more.number, 1});
  merge_places(named.numbers, more.formula->inputs.numbers);
  merge_places(named.categories, more.formula->inputs.categories);
  derived.push_back(std::move(more));
}

void Domain::add_condition(Expression test, std::string name) {
  conditions.push_back(std::make_shared<const RowExpression>(std::move(test), std::move(name)));
  merge_places(named.numbers, conditions.back()->inputs.numbers);
  merge_places(named.categories, conditions.back()->inputs.categories);
}

void Domain::add_limits(std::size_t number, Range range, const std::string& name) {
  for (const bool is_upper : {false, true}) {
    Expression test;
    const std::size_t value = test.add(Operation::number, number);
    const std::size_t end = test.add({.constant = is_upper ? range.high : range.low});
    test.add(Operation::at_most_zero, test.add(Operation::subtract, is_upper ? value : end, is_upper ? end : value));
    if (std::isfinite(test[end].constant)) add_condition(std::move(test), name);
  }
}

bool Domain::is_named(std::size_t feature) const {
  return feature < axes.size() ? std::ranges::binary_search(named.numbers, feature)
                               : std::ranges::binary_search(named.categories, feature - axes.size());
}

bool Domain::is_linear() const { return std::ranges::all_of(axes, &Axis::is_linear); }

bool Domain::has_changed_parent(const Point& point, const Derived& own) const {
  const auto& [numbers, categories] = own.formula->inputs;
  return std::ranges::any_of(numbers, [&](std::size_t i) { return point.numbers[i] != row.numbers[i]; }) ||
         std::ranges::any_of(categories, [&](std::size_t c) { return point.levels[c] != row.levels[c]; });
}

bool Domain::complete(Point& point) const {
  // An expression reads the values that will be written.
  for (const std::size_t i : named.numbers) {
    if (axes[i].step > 0) point.numbers[i] = axes[i].tidy(point.numbers[i]);
  }
  bool is_defined = true;
  for (const Derived& own : derived) {
    const auto& [number, formula, defined, is_whole] = own;
    point.numbers[number] = row.numbers[number];
    if (!has_changed_parent(point, own)) continue;
    const double value = formula->at(point);
    if (value >= defined.low && value <= defined.high && (!is_whole || value == std::floor(value))) {
      point.numbers[number] = value;
    } else {
      is_defined = false;
    }
  }
  return is_defined;
}

bool Domain::expressions_hold(const Point& point) const {
  if (!has_expressions()) return true;
  scratch = point;
  return complete(scratch) && std::ranges::all_of(conditions, [&](const auto& test) { return test->at(scratch) == 1; });
}

std::vector<std::size_t> Domain::free_numbers() const {
  std::vector<std::size_t> free;
  free.reserve(axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (!axes[i].is_fixed()) free.push_back(i);
  }
  return free;
}

std::size_t Domain::most_changes() const {
  std::size_t most = std::numeric_limits<std::size_t>::max();
  for (const Cap& cap : caps) {
    if (cap.features.size() == features()) most = std::min(most, cap.most);
  }
  return most;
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
    if (numbers[i] == axes[i].own) continue;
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

Distance Domain::distance_with_fills(const Point& point) const {
  if (fills.empty()) return distance(point);
  Point others = point;
  for (const Fill& fill : fills) undo(others, fill.feature);
  Distance total = distance(others);
  for (const Fill& fill : fills) {
    total = {root(norm, accumulate(norm, power(norm, total.value), fill.length)),
             norm == Norm::infinity ? total.tie + fill.length : 0};
  }
  return total;
}

bool Domain::is_filled(std::size_t feature) const { return std::ranges::count(fills, feature, &Fill::feature) > 0; }

bool Domain::has_overshoot() const {
  return std::ranges::any_of(axes, [](const Axis& axis) {
    return axis.overshoot.share > 0 && (axis.low != axis.own || axis.high != axis.own);
  });
}

Domain Domain::with_overshoots() const {
  Domain open = *this;
  open.links.clear();
  open.conditions.clear();
  for (Axis& axis : open.axes) {
    if (axis.overshoot.share == 0) continue;
    axis.low = std::min(axis.low, axis.further(axis.low));
    axis.high = std::max(axis.high, axis.further(axis.high));
    axis.step = axis.overshoot.is_whole ? 1 : 0;
    axis.origin = axis.overshoot.is_whole ? 0 : axis.own;
    axis.codes = axis.values = {};
    axis.digits = {};
  }
  return open;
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

std::ptrdiff_t Choice::allowed_levels() const { return std::ssize(length) - std::ranges::count(length, kInfinity); }

bool Domain::is_just_the_row() const {
  const auto stays = [](const Choice& choice) { return choice.allowed_levels() == 1; };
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
  return caps_hold(point) && joint_rules_hold(point);
}

}  // namespace elsewise
