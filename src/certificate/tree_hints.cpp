#include "certificate/tree_hints.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace elsewise::certificate {
namespace {

struct TreeHintTuning {
  /// A bound is written for what it drops if that is this share of the open cells.
  double notable_drop = 0.2;
  /// The charges are rounded by at most this share of the bound's value.
  double rounding_share = 0.25;
};
constexpr TreeHintTuning kTreeHints;

}  // namespace

TreeHints::TreeHints(const Trees& trees, const Space& space, const Scope& scope)
    : trees_(trees), scope_(scope), cells_(trees, space, scope.domain()), favourite_(scope.domain().row) {
  for (std::size_t feature = 0; feature < space.size(); ++feature) {
    positions_.add_feature(scope.is_number(feature) ? trees.thresholds[feature].size() + 1
                                                    : space.categories[feature - space.numbers.size()].levels.size());
  }
  ends_.resize(positions_.costs.size());
}

int TreeHints::cell_of(std::size_t feature, double value) const {
  return scope_.is_number(feature) ? cells_.cell_of(feature, value) : static_cast<int>(value);
}

Range TreeHints::within(std::size_t feature, int cell, Range run) {
  if (!scope_.is_number(feature)) return run;
  std::optional<Range>& ends = ends_[positions_.features[feature].offset + cell];
  if (!ends) ends = cells_.exact(feature, cell, cell);
  return {std::max(run.low, ends->low), std::min(run.high, ends->high)};
}

template <class Visit>
void TreeHints::for_each_cell(const Box& box, std::size_t feature, const Visit& visit) {
  for (const Range run : box.sides[feature]) {
    for (int cell = cell_of(feature, run.low), last = cell_of(feature, run.high); cell <= last; ++cell) {
      if (const Range values = within(feature, cell, run); values.low <= values.high) visit(cell, values);
    }
  }
}

void TreeHints::price(const Box& box, std::size_t feature, const Point& nearest, Outlay least) {
  const Norm norm = scope_.domain().norm;
  const double own = scope_.domain().row.at(feature);
  Positions::Feature& span = positions_.features[feature];
  span.first = cell_of(feature, box.hull(feature).low);
  span.last = cell_of(feature, box.hull(feature).high);
  span.home = scope_.may_stay(box, feature) ? cell_of(feature, own) : Positions::kNoHome;
  double* costs = positions_.of(feature);
  std::fill(costs + span.first, costs + span.last + 1, kInfinity);
  const double paid = norm == Norm::infinity ? 0 : power(norm, scope_.length(feature, nearest.at(feature)));
  for_each_cell(box, feature, [&](int cell, Range values) {
    const double length = scope_.length(feature, std::clamp(own, values.low, values.high));
    const int changes = span.leaves_home(cell, cell) ? 1 : 0;
    if (scope_.is_far(Outlay{accumulate(norm, least.sum - paid, length), least.changes + changes})) return;
    costs[cell] = std::min(costs[cell], scope_.has_budget() ? power(norm, length) - paid : 0);
  });
  // The box is not far, whatever the rounding of the sum above.
  costs[cell_of(feature, nearest.at(feature))] = 0;
}

void TreeHints::enter(const Box& box, const Margin& margin) {
  const Point nearest = scope_.nearest(box);
  const Outlay least = scope_.outlay(nearest);
  budget_ = std::max(TreeBound::kNoCosts, scope_.has_budget() ? scope_.budget_left(least) : 0);
  positions_.changes_left = scope_.changes_left(least).value_or(0);
  for (std::size_t feature = 0; feature < box.sides.size(); ++feature) price(box, feature, nearest, least);
  for (const auto& [number, value] : margin.shift) {
    const int cell = cell_of(number, value);
    positions_.features[number] = {positions_.features[number].offset, cell, cell};
    positions_.of(number)[cell] = 0;
  }
}

TreeBound TreeHints::start(const Margin& margin, const LinearForm& form) const {
  // A price of 0, from before there was a budget, would never rise.
  if (margin.last_bound && (margin.last_bound->price() != 0 || !scope_.has_budget()))
    return margin.last_bound->within(positions_, budget_);
  const TreeBound::Plan plan{.most_leaves = std::numeric_limits<std::size_t>::max()};
  return TreeBound::build(trees_, form, positions_, budget_, plan).value().within(positions_, budget_);
}

double TreeHints::most(const Box& box, Margin& margin, const LinearForm& form) {
  enter(box, margin);
  margin.last_bound = std::make_shared<const TreeBound>(start(margin, form));
  return margin.last_bound->uncharged();
}

std::size_t TreeHints::open_cells() const {
  std::size_t count = 0;
  for (std::size_t feature = 0; feature < positions_.features.size(); ++feature) {
    const double* costs = positions_.of(feature);
    const Positions::Feature& span = positions_.features[feature];
    count += std::count_if(costs + span.first, costs + span.last + 1, [](double cost) { return cost < kInfinity; });
  }
  return count;
}

std::vector<Drop> TreeHints::closed_drops(const Box& box, const Margin& margin) {
  std::vector<Drop> drops;
  for (std::size_t feature = 0; feature < box.sides.size(); ++feature) {
    if (std::ranges::count(margin.shift, feature, &Shift::value_type::first) > 0) continue;
    bool joins = false;
    for_each_cell(box, feature, [&](int cell, Range values) {
      const bool is_closed = positions_.of(feature)[cell] == kInfinity;
      if (is_closed && !joins) drops.push_back({feature, values});
      if (is_closed) drops.back().values.high = values.high;
      joins = is_closed && scope_.is_number(feature);
    });
  }
  return drops;
}

std::vector<Charge> TreeHints::charges_of(const TreeBound& bound, double unit) const {
  std::vector<Charge> charges;
  // To add one amount at all of a feature's cells changes nothing. So a level's charge is written as its difference
  // from the first level's, and that of a number's cell as its difference from the cell before.
  double before = 0;
  for (const auto& [tree, feature, position, is_first, multiplier] : bound.multipliers()) {
    const double units = std::floor(multiplier / unit);
    const bool is_number = scope_.is_number(feature);
    if (!is_first && units != before) {
      const double at = is_number ? trees_.thresholds[feature][position - 1] : position;
      charges.push_back({tree, feature, at, static_cast<std::int64_t>(units - before)});
    }
    if (is_first || is_number) before = units;
  }
  std::ranges::stable_sort(charges, {}, &Charge::tree);
  return charges;
}

std::optional<Bound> TreeHints::bound(const Box& box, Margin& margin, const LinearForm& form) {
  enter(box, margin);
  const auto made = std::make_shared<TreeBound>(start(margin, form));
  TreeBound& bound = *made;
  margin.last_bound = made;
  Bound hints{.terms = {{.margin = margin}}, .closes = true};
  if (bound.uncharged() < 0) return hints;

  std::vector<TreeBound::Leaning> leanings(box.sides.size());
  bound.tighten(positions_, budget_, leanings, TreeBound::Exclusion::none);
  favourite_ = scope_.nearest(box);
  for (std::size_t feature = 0; feature < leanings.size(); ++feature) {
    for (const Range run : leanings[feature].best < 0 ? Side() : box.sides[feature]) {
      const int cell = leanings[feature].best;
      const Range values = within(feature, cell, run);
      if (values.low <= values.high && cell_of(feature, values.low) == cell)
        favourite_.set(feature, std::clamp(scope_.domain().row.at(feature), values.low, values.high));
    }
  }

  // To round a charge down raises no feature's part, and a tree's by less than a unit for each feature that it tests.
  const double rounding = kTreeHints.rounding_share * std::abs(bound.last_value());
  if (!(rounding > 0)) return std::nullopt;
  hints.closes = bound.last_value() < 0;
  if (!hints.closes) {
    const auto before = static_cast<double>(open_cells());
    bound.exclude(positions_, rounding);
    bound.shrink();
    if (static_cast<double>(open_cells()) > (1 - kTreeHints.notable_drop) * before) return std::nullopt;
    hints.dropped = closed_drops(box, margin);
    if (hints.dropped.empty()) return std::nullopt;
  }
  hints.price = bound.price();
  hints.change_price = bound.change_price();
  hints.terms.front().unit = rounding / static_cast<double>(bound.factors() + 1);
  hints.terms.front().charges = charges_of(bound, hints.terms.front().unit);
  return hints;
}

std::optional<Test> TreeHints::open_test_below(int at, const Point& witness, const Box& box) const {
  while (!trees_.nodes[at].is_leaf()) {
    const Trees::Node& node = trees_.nodes[at];
    const auto feature = static_cast<std::size_t>(node.feature);
    const bool goes_left = trees_.sends_left(node, witness);
    const auto is_left = [&](int cell) {
      return trees_.is_number(node) ? cell <= node.index : trees_.goes_left[node.index + cell] != 0;
    };
    std::array<bool, 2> is_open{};
    const Positions::Feature& span = positions_.features[feature];
    for (int cell = span.first; cell <= span.last; ++cell)
      is_open.at(is_left(cell) ? 1 : 0) |= positions_.of(feature)[cell] < kInfinity;
    if (is_open[0] && is_open[1]) {
      Test test{feature, node.threshold, trees_.is_number(node) ? Side() : box.sides[feature]};
      std::erase_if(test.levels, [&](Range level) { return is_left(static_cast<int>(level.low)) != goes_left; });
      return test;
    }
    at = is_open[1] ? node.left : node.right;
  }
  return std::nullopt;
}

std::optional<Test> TreeHints::open_test(const Box& box, const Margin& margin, const Point& witness) {
  enter(box, margin);
  const Point seen = margin.shifted(witness);
  const Point favoured = margin.shifted(favourite_);
  for (const bool takes_any : {false, true}) {
    for (const int root : trees_.roots) {
      if (!takes_any && trees_.leaf(root, favoured) == trees_.leaf(root, seen)) continue;
      if (auto test = open_test_below(root, seen, box)) return test;
    }
  }
  return std::nullopt;
}

}  // namespace elsewise::certificate
