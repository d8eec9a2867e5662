// How a Certifier splits a box that its bounds leave open.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "certificate/certifier.h"
#include "numeric/bisection.h"

namespace elsewise::certificate {
namespace {

struct SplitTuning {
  /// A ReLU is split in place of a number if the network is this shallow, has no more unstable ones, and the box has
  /// more than a few rays. In a deeper one a phase tightens the later layers far less than a narrower box does.
  std::size_t most_hidden_layers = 2;
  std::size_t most_units_to_split = 64;
  std::size_t few_rays = 4;
  /// A witness is clearly rejected if its margin is below 0 by this many times a line's slack for rounding.
  double roundings = 100;
};
constexpr SplitTuning kSplits;

bool is_same(const Margin& one, const Margin& other) {
  return one.model == other.model && one.place == other.place && one.shift == other.shift;
}

/// The values of a number whose overshoots hold this one.
Range served_by(const Axis& axis, double value) {
  const bool rises = value > axis.own;
  const auto reaches = [&](double x) { return rises ? axis.further(x) >= value : axis.further(x) <= value; };
  if (rises) return {std::nextafter(last_alike({axis.own, value}, reaches), kInfinity), value};
  return {value, last_alike({value, axis.own}, reaches)};
}

}  // namespace

void Certifier::branch(Box& box, const Point& witness) {
  if (const std::optional<Margin> margin = rejecting(box, witness, true)) {
    if (std::ranges::none_of(box.margins, [&](const Margin& own) { return is_same(own, *margin); }))
      return box.margins.push_back(*margin);
    if (split_model(box, *margin, witness) || split_rules(box, witness) || split_longest(box, *margin, witness)) return;
  } else if (split_rules(box, witness) || find_shift(box, witness)) {
    return;
  }
  // The witness is valid, or within rounding of that.
  scope_.give_up((1 - task_.gap) * std::min(scope_.distance(witness), scope_.radius()));
  box.depth = 0;
}

bool Certifier::split_longest(Box& box, const Margin& margin, const Point& witness) {
  if (!networks_[margin.model] || !rays_ || rays_->all.empty()) return false;
  const double value = value_of(form_of(box, margin), task_.models[margin.model].outputs(margin.shifted(witness)));
  return value < -kSplits.roundings * networks_[margin.model]->rounding() &&
         halve(box, std::ranges::max(rays_->all, {}, &Rays::Ray::rate).feature);
}

bool Certifier::split_model(Box& box, const Margin& margin, const Point& witness) {
  std::optional<TreeHints>& trees = trees_[margin.model];
  if (trees && !networks_[margin.model] && split_for_favourite(box, trees->favourite())) return true;
  if (const auto test = trees ? trees->open_test(box, margin, witness) : std::nullopt) {
    split(box, *test);
    return true;
  }
  return networks_[margin.model] && split_network(box, margin, witness);
}

bool Certifier::split_for_favourite(Box& box, const Point& favourite) {
  for (std::size_t feature = 0; feature < box.sides.size(); ++feature) {
    if (!box.holds(feature, favourite.at(feature))) return false;
  }
  const Point nearest = scope_.nearest(box);
  for (const LinearLimit& link : scope_.domain().links) {
    const double sum = link.sum(favourite.numbers);
    const double sign = sum > link.high ? 1 : (sum < link.low ? -1 : 0);
    for (std::size_t i = 0; i < link.factors.size(); ++i) {
      const double move = favourite.numbers[i] - nearest.numbers[i];
      if (sign * link.factors[i] * move <= 0) continue;
      split(box, {i, move > 0 ? std::nextafter(favourite.numbers[i], -kInfinity) : favourite.numbers[i]});
      return true;
    }
  }
  return !scope_.is_far(scope_.outlay(favourite)) && !rejecting(box, favourite, true) && find_shift(box, favourite);
}

bool Certifier::split_network(Box& box, Margin margin, const Point& witness) {
  const Rays& rays = rays_.value();
  // This comes first even where a category is split, since the slopes of the next box start from this line.
  upper_line(box, margin, rays, rays.fractions_of(witness));
  const NetworkHints& network = networks_[margin.model].value();
  // Lines are far tighter with one level of each category, and with few numbers that may change.
  for (std::size_t feature = box.sides.size(); feature-- > 0;) {
    if (!scope_.is_number(feature) && halve(box, feature)) return true;
  }
  if (scope_.breaks_cap(witness) && split_rules(box, witness)) return true;
  const std::optional<std::size_t> unit = network.loosest_unit();
  const std::size_t layers = task_.models[margin.model].network()->network().hidden_layers().size();
  if (unit && margin.shift.empty() && layers <= kSplits.most_hidden_layers && rays.size() > kSplits.few_rays &&
      network.unstable_units() <= kSplits.most_units_to_split) {
    text_.split_relu({margin.model, *unit, true});
    open_.emplace_back(box).phases.push_back({margin.model, *unit, false});
    box.phases.push_back({margin.model, *unit, true});
    return true;
  }
  const std::vector<double> looseness = network.looseness();
  const auto loosest = std::ranges::max_element(looseness);
  return *loosest > network.rounding() && halve(box, loosest - looseness.begin());
}

bool Certifier::split_rules(Box& box, const Point& witness) {
  const Domain& domain = scope_.domain();
  const bool has_too_many = scope_.breaks_cap(witness);
  // The cause that moves the distance most goes first.
  std::optional<Test> best;
  double most = 0;
  const auto consider = [&](const Test& test, double size) {
    if (!best || size > most) std::tie(best, most) = std::pair(test, size);
  };
  for (std::size_t feature = 0; feature < box.sides.size(); ++feature) {
    const double value = witness.at(feature);
    const double own = domain.row.at(feature);
    const double length = scope_.length(feature, value);
    if (has_too_many && value != own && scope_.may_stay(box, feature)) {
      const Side home = scope_.is_number(feature) ? Side() : Side{{own, own}};
      consider({feature, value > own ? own : std::nextafter(own, -kInfinity), home}, 1 + length);
    }
    if (!scope_.is_number(feature) || value == box.hull(feature).high) continue;
    const Axis& axis = domain.axes[feature];
    if (!box.holds(feature, value) || (value != box.hull(feature).low && !axis.allows(value) && axis.step > 0))
      consider({feature, value}, axis.step_at(value) * axis.least_rate());
  }
  if (best) split(box, *best);
  if (best || !scope_.is_far(Outlay{scope_.outlay(witness).sum * (1 - task_.gap / 2), 0})) return best.has_value();
  // The lines have underrated the distance.
  std::vector<double> underrated;
  underrated.reserve(domain.axes.size());
  for (std::size_t i = 0; i < domain.axes.size(); ++i)
    underrated.push_back(scope_.length(i, witness.numbers[i]) -
                         domain.axes[i].floor_over(box.hull(i)).length(witness.numbers[i]));
  const auto worst = std::ranges::max_element(underrated);
  if (worst != underrated.end() && *worst > 0 && domain.norm != Norm::infinity && !domain.is_linear())
    return halve(box, worst - underrated.begin());
  for (std::size_t feature = box.sides.size(); feature-- > 0;) {
    if (scope_.is_change(feature, witness.at(feature)) && witness.at(feature) != scope_.nearest(box).at(feature))
      consider({feature}, scope_.length(feature, witness.at(feature)));
  }
  return best && halve(box, best->feature);
}

bool Certifier::find_shift(Box& box, const Point& witness) {
  const Domain& domain = scope_.domain();
  const auto is_loose = [&](const Derived& own) { return !domain.axes[own.number].is_fixed(); };
  if (task_.problem == nullptr || !domain.has_overshoot() || std::ranges::any_of(domain.derived, is_loose))
    return false;
  std::optional<Point> point = task_.problem->overshoot_judge().judge({&witness, 1}).front().rejected;
  std::optional<Margin> margin = point ? rejecting(box, *point, false) : std::nullopt;
  // Of a set of classes, another than the box's may accept the shifted point.
  if (!point || !margin || task_.models[margin->model].ways() > 1) return false;
  // Move the rejected point towards the witness. A nearer one lies in the overshoot boxes of more points.
  const CheckedModel& model = task_.models[margin->model];
  for (std::size_t i = 0; i < domain.axes.size(); ++i) {
    const double farthest = point->numbers[i];
    const auto is_rejected = [&](double value) {
      point->numbers[i] = value;
      return value_of(form_of(box, *margin), model.outputs(*point)) < 0;
    };
    if (farthest == witness.numbers[i] || is_rejected(witness.numbers[i])) continue;
    Axis line;
    line.step = domain.axes[i].overshoot.is_whole ? 1 : 0;
    double value = line.flip({witness.numbers[i], farthest}, std::not_fn(is_rejected)).first;
    // A line needs a margin that is clearly below 0.
    if (model.network() != nullptr) value = line.step > 0 ? value : (value + farthest) / 2;
    if (!is_rejected(value)) point->numbers[i] = farthest;
    margin->shift.emplace_back(i, point->numbers[i]);
  }
  box.wanted = std::move(margin);
  return true;
}

bool Certifier::split_for_shift(Box& box) {
  if (!box.wanted) return false;
  std::optional<Test> test;
  for (const auto& [number, value] : box.wanted->shift) {
    const Range served = served_by(scope_.domain().axes[number], value);
    const Range hull = box.hull(number);
    if (hull.high < served.low || hull.low > served.high) {
      box.wanted.reset();
      return false;
    }
    if (hull.high > served.high) test = {number, served.high};
    if (hull.low < served.low) test = {number, std::nextafter(served.low, -kInfinity)};
  }
  if (test) {
    split(box, *test);
  } else {
    box.margins.push_back(*std::exchange(box.wanted, std::nullopt));
  }
  return test.has_value();
}

void Certifier::split(Box& box, const Test& test) {
  const std::size_t feature = test.feature;
  Box& other = open_.emplace_back(box);
  if (scope_.is_number(feature)) {
    text_.split(feature, test.threshold);
    scope_.remove(other, {feature, {-kInfinity, test.threshold}});
    scope_.remove(box, {feature, {std::nextafter(test.threshold, kInfinity), kInfinity}});
    return;
  }
  text_.split_levels(feature, test.levels);
  for (const Range level : test.levels) scope_.remove(other, {feature, level});
  box.sides[feature] = test.levels;
}

bool Certifier::halve(Box& box, std::size_t feature) {
  const auto [low, high] = box.hull(feature);
  if (low == high) return false;
  const double level = scope_.nearest(box).at(feature);
  const double middle = std::min(std::midpoint(low, high), std::nextafter(high, low));
  split(box, {feature, middle, scope_.is_number(feature) ? Side() : Side{{level, level}}});
  return true;
}

}  // namespace elsewise::certificate
