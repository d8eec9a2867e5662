#include "methods/batched/variations.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "methods/shared/nearest_rows.h"

namespace elsewise {
namespace {

struct VariationTuning {
  /// Accepted rows of the data that count as near.
  std::size_t near_rows = 48;
  /// A variation aims to save a share of the best distance in this range. With this chance it aims beyond instead, by a
  /// share in the next, to find other accepted regions.
  Range saving{0.003, 0.4};
  double overshoot_chance = 0.2;
  Range overshoot{0.05, 0.5};
  /// A random move's length, as a share of the best distance.
  Range move{0.02, 1};
  /// Draws for each wanted point, since on coarse grids many have been asked before.
  std::size_t draws = 2;
  /// The shares by which a ray's points are shorter and longer.
  std::array<double, 7> ray{1e-4, 5e-4, 0.002, 0.007, 0.02, 0.06, 0.15};
};
constexpr VariationTuning kVariations;

void scale_moves(const Domain& domain, Point& point, std::span<const std::size_t> numbers, double factor) {
  for (const std::size_t i : numbers) {
    const Axis& axis = domain.axes[i];
    double& value = point.numbers[i];
    // On the percentile scale a reach of 0 is a little more than the row's value.
    const Range reach = factor > 0 ? axis.reach(factor * axis.length(value)) : Range{axis.own, axis.own};
    value = std::clamp(value > axis.own ? reach.high : reach.low, axis.low, axis.high);
  }
}

/// The numbers that a point changes. With `spares_ends`, not those at an end, unless all are.
std::vector<std::size_t> moved_numbers(const Domain& domain, const Point& point, bool spares_ends) {
  std::vector<std::size_t> numbers;
  for (std::size_t i = 0; i < domain.axes.size(); ++i) {
    const bool is_at_end = point.numbers[i] <= domain.axes[i].low || point.numbers[i] >= domain.axes[i].high;
    if (domain.changes(point, i) && !(spares_ends && is_at_end)) numbers.push_back(i);
  }
  return numbers.empty() && spares_ends ? moved_numbers(domain, point, false) : numbers;
}

/// The factor on the moves of some numbers at which a point is as far as `best`. 0 if it is that far without them.
double factor_to_tie(const Domain& domain, const Point& point, std::span<const std::size_t> numbers,
                     const Distance& best) {
  Point without = point;
  Point only = domain.row;
  for (const std::size_t i : numbers) {
    domain.undo(without, i);
    only.take(point, i);
  }
  const Distance rest = domain.distance(without);
  const Distance part = domain.distance(only);
  if (part.value == 0 || !rest.beats(best)) return 0;
  const Norm norm = domain.norm;
  if (norm != Norm::infinity) return root(norm, power(norm, best.value) - power(norm, rest.value)) / part.value;
  const double factor = best.value / part.value;
  return rest.value < best.value ? factor : std::min(factor, (best.tie - rest.tie) / part.tie);
}

}  // namespace

double log_uniform(Random& random, double low, double high) { return low * std::pow(high / low, random.uniform()); }

void blend(Point& point, const Point& other, double share) {
  for (std::size_t i = 0; i < point.numbers.size(); ++i)
    point.numbers[i] += share * (other.numbers[i] - point.numbers[i]);
}

void propose_ray(Asker& asker, const Point& point) {
  const std::vector<std::size_t> numbers = moved_numbers(asker.domain(), point, true);
  for (const double share : kVariations.ray) {
    for (const double sign : {-1.0, 1.0}) {
      Point scaled = point;
      scale_moves(asker.domain(), scaled, numbers, 1 + sign * share * asker.random().uniform(0.6, 1.4));
      asker.propose(std::move(scaled));
    }
  }
}

Variations::Variations(Asker& asker) : asker_(asker), domain_(asker.domain()), random_(asker.random()) {
  NearestRows rows(asker.problem().decision(), domain_.with_every_level());
  while (rows.left() > 0 && near_rows_.size() < kVariations.near_rows) rows.take(near_rows_.emplace_back());
  free_ = domain_.free_numbers();
  for (std::size_t c = 0; c < domain_.choices.size(); ++c) {
    const std::vector<double>& lengths = domain_.choices[c].length;
    if (std::ranges::count(lengths, kInfinity) + 1 < std::ssize(lengths)) free_.push_back(domain_.axes.size() + c);
  }
}

void Variations::propose_rows() {
  for (const Point& row : near_rows_) asker_.propose(row);
}

Point Variations::accepted_row() {
  if (near_rows_.empty()) return asker_.base();
  if (random_.chance(0.5)) return near_rows_[random_.below(near_rows_.size())];
  const Decision& decision = asker_.problem().decision();
  Point row;
  decision.data.copy(decision.accepted.all()[random_.below(decision.accepted.all().size())], row);
  return row;
}

void Variations::move(Point& point, std::size_t feature, double length) {
  if (feature >= domain_.axes.size()) {
    const std::size_t c = feature - domain_.axes.size();
    const std::size_t level = random_.below(domain_.choices[c].length.size());
    const double cost = domain_.choices[c].length[level];
    if (cost < kInfinity && cost <= asker_.best().distance().value) point.levels[c] = static_cast<int>(level);
    return;
  }
  const Axis& axis = domain_.axes[feature];
  double& value = point.numbers[feature];
  const bool rises = value <= axis.low || (value < axis.high && random_.chance(0.5));
  const double room = rises ? axis.high - value : value - axis.low;
  const double longest = std::min(room, length / (rises ? axis.up : axis.down));
  const double step = random_.chance(0.2) ? longest : longest * random_.uniform();
  value += (rises ? 1 : -1) * std::min(room, std::max(step, axis.step_at(value)));
}

void Variations::propose_resized(Point point) {
  const Distance& best = asker_.best().distance();
  domain_.undo_forbidden_levels(point);
  for (std::size_t i = 0; i < point.numbers.size(); ++i)
    point.numbers[i] = std::clamp(point.numbers[i], domain_.axes[i].low, domain_.axes[i].high);
  std::vector<std::size_t> numbers = moved_numbers(domain_, point, random_.chance(0.5));
  if (best.value < kInfinity && !numbers.empty()) {
    // Where the others stand just past steps, only one number can give or take.
    const std::array one{numbers[random_.below(numbers.size())]};
    if (random_.chance(0.5) && factor_to_tie(domain_, point, one, best) > 0) numbers.assign(one.begin(), one.end());
    const double share = random_.chance(kVariations.overshoot_chance)
                             ? 1 + log_uniform(random_, kVariations.overshoot.low, kVariations.overshoot.high)
                             : 1 - log_uniform(random_, kVariations.saving.low, kVariations.saving.high);
    scale_moves(domain_, point, numbers, share * factor_to_tie(domain_, point, numbers, best));
  }
  asker_.propose(std::move(point));
}

void Variations::propose_fresh(std::size_t count) {
  const std::size_t wanted = asker_.size() + count;
  const double radius = asker_.best().distance().value;
  for (std::size_t draw = 0; draw < kVariations.draws * count && asker_.size() < wanted && !free_.empty(); ++draw) {
    Point point = asker_.base();
    const Point row = accepted_row();
    const bool is_random = near_rows_.empty() || random_.chance(0.4);
    // A level mostly costs more than any number, so half of the points keep the row's.
    const bool keeps_levels = random_.chance(0.5);
    random_.shuffle(std::span(free_));
    auto changes = static_cast<std::size_t>(log_uniform(random_, 1.5, static_cast<double>(free_.size()) + 1));
    for (const std::size_t feature : free_) {
      if (keeps_levels && feature >= domain_.axes.size()) continue;
      if (is_random) {
        move(point, feature, radius);
      } else {
        point.take(row, feature);
      }
      if (feature >= domain_.axes.size() && domain_.distance(domain_.row.numbers, point.levels).value > radius)
        point.take(asker_.base(), feature);
      if (domain_.changes(point, feature) && --changes == 0) break;
    }
    propose_resized(std::move(point));
  }
}

void Variations::mutate(Point& point, std::span<const Point> parents) {
  const auto any_parent = [&]() -> const Point& { return parents[random_.below(parents.size())]; };
  const std::vector<std::size_t> changed = domain_.changed_features(point);
  const std::size_t any_feature = free_[random_.below(free_.size())];
  const std::size_t own_feature = changed.empty() ? any_feature : changed[random_.below(changed.size())];
  const double size = std::min(asker_.best().distance().value, domain_.distance(point).value);
  const double length = size * log_uniform(random_, kVariations.move.low, kVariations.move.high);
  switch (random_.below(8)) {
    case 0:
      point.take(asker_.base(), own_feature);
      return;
    case 1:  // An exchange.
      point.take(asker_.base(), own_feature);
      return move(point, any_feature, size);
    case 2:
      return move(point, own_feature, length);
    case 3:
      return move(point, any_feature, length);
    case 4:
      return point.take(accepted_row(), any_feature);
    case 5:
      return blend(point, random_.chance(0.7) ? any_parent() : accepted_row(), random_.uniform(0, 0.6));
    case 6: {  // A step away from a worse point, which is along the boundary if both are on it.
      return blend(point, any_parent(), -log_uniform(random_, 0.1, 1.5));
    }
    default: {
      const Point& other = any_parent();
      for (const std::size_t feature : free_) {
        if (random_.chance(0.4)) point.take(other, feature);
      }
    }
  }
}

void Variations::propose_around(std::span<const Point> parents, std::size_t count) {
  if (parents.empty() || free_.empty()) return;
  const std::size_t wanted = asker_.size() + count;
  for (std::size_t draw = 0; draw < kVariations.draws * count && asker_.size() < wanted; ++draw) {
    const double place = std::pow(random_.uniform(), 3) * static_cast<double>(parents.size());
    Point point = parents[static_cast<std::size_t>(place)];
    for (std::size_t left = random_.below(3) + 1; left > 0; --left) mutate(point, parents);
    propose_resized(std::move(point));
  }
}

}  // namespace elsewise
