#include "methods/bounds/tree_bounder.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace elsewise {
namespace {

/// A leaf costs about this much work before the first bound is known.
constexpr std::size_t kWorkForLeaf = 300;
/// For soundness: a score's range is widened by this share of its terms, for sums in another order.
constexpr double kScoreRangeSlack = 1e-13;

}  // namespace

TreeBounder::TreeBounder(const Trees& trees, const BoxLimits& limits, const Space& space, const Setting& setting)
    : trees_(trees),
      limits_(limits),
      domain_(limits.domain()),
      setting_(setting),
      cells_(trees, space, domain_),
      leanings_(domain_.features()),
      last_leanings_(domain_.features()) {
  const std::size_t numbers = domain_.axes.size();
  for (std::size_t feature = 0; feature < domain_.features(); ++feature) {
    const std::size_t count =
        feature < numbers ? trees_.thresholds[feature].size() + 1 : domain_.choices[feature - numbers].length.size();
    positions_.add_feature(count);
    for (int cell = 0; feature < numbers && cell < static_cast<int>(count); ++cell)
      ends_.push_back(cells_.exact(feature, cell, cell));
  }
}

Range TreeBounder::range_in(const Box& box, std::size_t number, int cell) const {
  const Range& ends = ends_[positions_.features[number].offset + cell];
  return {std::max(ends.low, box.sides[number].low), std::min(ends.high, box.sides[number].high)};
}

double TreeBounder::price(const Box& box, std::size_t feature, double radius, double room) {
  const Norm norm = domain_.norm;
  auto& [offset, first, last, home] = positions_.features[feature];
  const bool is_number = feature < box.sides.size();
  const std::size_t c = feature - box.sides.size();
  if (is_number) {
    first = cells_.cell_of(feature, box.sides[feature].low);
    last = cells_.cell_of(feature, box.sides[feature].high);
  }
  const double least = power(norm, is_number ? domain_.axes[feature].length(nearest_.numbers[feature])
                                             : domain_.choices[c].length[box.levels[c]]);
  // Under the infinity norm nothing adds up, so only the radius counts.
  const auto cost_of = [&](double length) { return norm == Norm::infinity ? 0 : power(norm, length) - least; };
  double dearest = 0;
  for (int p = first; p <= last; ++p) {
    double length = kInfinity;
    if (is_number) {
      const Axis& axis = domain_.axes[feature];
      if (const Range range = range_in(box, feature, p); range.low <= range.high)
        length = axis.length(std::clamp(axis.own, range.low, range.high));
    } else if (limits_.is_open(box, c, p)) {
      length = domain_.choices[c].length[p];
    }
    positions_.costs[offset + p] = kInfinity;
    if (length < radius && cost_of(length) < room)
      dearest = std::max(dearest, positions_.costs[offset + p] = cost_of(length));
  }
  return dearest;
}

void TreeBounder::place_homes(const Box& box) {
  for (Positions::Feature& feature : positions_.features) feature.home = Positions::kNoHome;
  positions_.changes_left = 0;
  // The cap that is overdrawn most if all that may change does.
  const Cap* tightest = nullptr;
  std::ptrdiff_t overdrawn = 0;
  for (const Cap& cap : domain_.caps) {
    const auto left = static_cast<std::ptrdiff_t>(cap.most - limits_.certain_changes(box, cap));
    const auto open = std::ranges::count_if(cap.features, [&](std::size_t f) { return limits_.is_undecided(box, f); });
    if (left <= 0 || open - left <= overdrawn) continue;
    std::tie(tightest, overdrawn, positions_.changes_left) = std::tuple(&cap, open - left, static_cast<int>(left));
  }
  if (tightest == nullptr) return;
  for (const std::size_t feature : tightest->features) {
    if (!limits_.is_undecided(box, feature)) continue;
    positions_.features[feature].home = feature < box.sides.size() ? cells_.cell_of(feature, domain_.axes[feature].own)
                                                                   : box.levels[feature - box.sides.size()];
  }
}

void TreeBounder::enter(Box& box, double radius, Effort /*effort*/) {
  work_ += positions_.costs.size();
  is_slice_ = box.is_slice();
  limits_.nearest(box, nearest_);
  floor_ = power(domain_.norm, domain_.distance(nearest_).value);
  const double room = power(domain_.norm, radius) - floor_;
  double dearest_point = 0;
  for (std::size_t feature = 0; feature < domain_.features(); ++feature)
    dearest_point += price(box, feature, radius, room);
  budget_ = dearest_point > 0 ? std::min(room, 1.01 * dearest_point) : TreeBound::kNoCosts;
  place_homes(box);
  score_ranges_.clear();
  const auto* inherited = box.memo<Bounds>(setting_.part);
  bounds_ = inherited != nullptr ? std::make_shared<Bounds>(*inherited) : std::make_shared<Bounds>();
  tightest_ = -1;
}

bool TreeBounder::may_go(const Trees::Node& node, bool left) const {
  if (node.is_combination()) return !is_slice_ || trees_.sends_left(node, nearest_) == left;
  const auto [offset, first, last, home] = positions_.features[node.feature];
  if (trees_.is_number(node)) return left ? first <= node.index : last > node.index;
  for (int level = first; level <= last; ++level) {
    if (positions_.costs[offset + level] < kInfinity && (trees_.goes_left[node.index + level] != 0) == left)
      return true;
  }
  return false;
}

void TreeBounder::add_leaves(int at, std::span<Range> ranges) {
  ++work_;
  const Trees::Node& node = trees_.nodes[at];
  if (node.is_leaf()) {
    for (std::size_t o = 0; o < ranges.size(); ++o)
      ranges[o] = {std::min(ranges[o].low, trees_.scores(at)[o]), std::max(ranges[o].high, trees_.scores(at)[o])};
    return;
  }
  const bool goes_left = may_go(node, /*left=*/true);
  if (goes_left) add_leaves(node.left, ranges);
  if (!goes_left || may_go(node, /*left=*/false)) add_leaves(node.right, ranges);
}

std::span<const Range> TreeBounder::score_ranges() {
  if (!score_ranges_.empty()) return score_ranges_;
  for (const double base : trees_.base) score_ranges_.push_back({base, base});
  std::vector<Range> own;
  for (const int root : trees_.roots) {
    own.assign(trees_.outputs(), {kInfinity, -kInfinity});
    add_leaves(root, own);
    for (std::size_t o = 0; o < own.size(); ++o) {
      auto& [low, high] = score_ranges_[o];
      low += own[o].low - kScoreRangeSlack * (std::abs(low) + std::abs(own[o].low));
      high += own[o].high + kScoreRangeSlack * (std::abs(high) + std::abs(own[o].high));
    }
  }
  return score_ranges_;
}

void TreeBounder::linear_bound(std::span<const double> weights, LinearBound& bound) {
  const std::span<const Range> ranges = score_ranges();
  bound.slopes.assign(domain_.axes.size(), 0);
  bound.constant = 0;
  for (std::size_t o = 0; o < weights.size(); ++o)
    bound.constant += weights[o] * (weights[o] > 0 ? ranges[o].high : ranges[o].low);
  bound.most = bound.constant;
}

std::optional<double> TreeBounder::impose(Box& box, std::size_t inequality, const LinearForm& form) {
  bounds_->resize(std::max(bounds_->size(), inequality + 1));
  const TreeBound* inherited = (*bounds_)[inequality].get();
  std::optional<TreeBound> first;
  if (inherited == nullptr || inherited->is_loose()) {
    first = TreeBound::build(trees_, form, positions_, budget_,
                             {.most_leaves = setting_.most_work / kWorkForLeaf, .is_reweighed = setting_.is_reweighed});
    if (!first) return std::nullopt;
    work_ += first->work();
    inherited = &*first;
  }
  TreeBound bound = inherited->within(positions_, budget_);
  bound.set_form(trees_, form);
  const double least = bound.tighten(positions_, budget_, last_leanings_);
  work_ += bound.work();
  if (least >= budget_) return -kInfinity;
  if (least >= tightest_) {
    tightest_ = least;
    std::swap(leanings_, last_leanings_);
  }
  if (domain_.norm != Norm::infinity) box.bound = std::max(box.bound, root(domain_.norm, floor_ + least));
  bound.shrink();
  return ((*bounds_)[inequality] = std::make_shared<const TreeBound>(std::move(bound)))->most();
}

bool TreeBounder::leave(Box& box) {
  std::size_t bytes = 0;
  for (const auto& bound : *bounds_) bytes += bound ? bound->bytes() : 0;
  box.set_memo(setting_.part, std::move(bounds_), bytes);
  for (std::size_t feature = 0; feature < domain_.features(); ++feature) {
    auto [offset, first, last, home] = positions_.features[feature];
    const double* costs = positions_.of(feature);
    if (feature >= box.sides.size()) {
      if (!limits_.keep_levels(box, feature - box.sides.size(),
                               [costs](int level) { return costs[level] < kInfinity; }))
        return false;
      continue;
    }
    while (first <= last && costs[first] == kInfinity) ++first;
    while (first <= last && costs[last] == kInfinity) --last;
    if (first > last) return false;
    Box::Side& side = box.sides[feature];
    side.low = range_in(box, feature, first).low;
    side.high = range_in(box, feature, last).high;
    if (side.low > side.high) return false;
    if (home != Positions::kNoHome && costs[home] == kInfinity) side.counted = true;
  }
  return true;
}

void TreeBounder::guess(Point& point) const {
  for (std::size_t feature = 0; feature < leanings_.size(); ++feature) {
    const int best = leanings_[feature].best;
    if (best < 0) continue;
    if (feature >= point.numbers.size()) {
      point.set(feature, best);
    } else if (const Range range = cells_.safe(feature, best, best); range.low <= range.high) {
      point.set(feature, std::clamp(domain_.axes[feature].own, range.low, range.high));
    }
  }
}

std::optional<Box> TreeBounder::split(Box& box, const Point& witness, bool is_tight) {
  // The bound of a rejected witness's box is held up by the trees that reach another leaf at the guess.
  Point highest = witness;
  if (!is_tight) guess(highest);
  for (const int root : trees_.roots) {
    if (trees_.leaf(root, highest) == trees_.leaf(root, witness)) continue;
    if (auto other = split_below(root, box, witness)) return other;
  }
  // For soundness every tree gets its turn: a box that none splits is taken to have one score throughout.
  for (const int root : trees_.roots) {
    if (auto other = split_below(root, box, witness)) return other;
  }
  return std::nullopt;
}

std::optional<Box> TreeBounder::split_below(int at, Box& box, const Point& witness) const {
  while (!trees_.nodes[at].is_leaf()) {
    const Trees::Node& node = trees_.nodes[at];
    const bool goes_left = trees_.sends_left(node, witness);
    const auto follows = [&](int level) { return (trees_.goes_left[node.index + level] != 0) == goes_left; };
    std::optional<Box> other;
    if (node.is_combination()) {
      other = split_below(trees_.combinations[node.index].root, box, witness);
    } else {
      other = trees_.is_number(node) ? limits_.split_at_threshold(box, cells_, node.feature, node.index)
                                     : limits_.split_levels(box, node.feature - box.sides.size(), std::ref(follows));
    }
    if (other) return other;
    at = goes_left ? node.left : node.right;
  }
  return std::nullopt;
}

}  // namespace elsewise
