#include "methods/trees/tree_prover.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "methods/bounds/tree_bound.h"
#include "methods/boxes/box_geometry.h"
#include "methods/local/stepwise.h"
#include "methods/prove/open_boxes.h"
#include "methods/shared/projector.h"
#include "methods/trees/tree_stops.h"
#include "model/trees/bound_trees.h"

namespace elsewise {
namespace {

/// Each open box keeps its parent's bounds. Past this many leaves and features in all, the search goes depth first.
constexpr std::size_t kMostOpenWork = 200'000'000;
/// A leaf costs about this much work before the first bound is known.
constexpr std::size_t kWorkForLeaf = 300;

struct TreeBox : Box {
  std::vector<std::vector<bool>> open_levels;            ///< By category. `levels` has the nearest.
  std::shared_ptr<const std::vector<TreeBound>> bounds;  ///< Its parent's, for each margin.
};

class TreeProver {
 public:
  TreeProver(Problem& problem, const TreeProofLimits& limits)
      : problem_(problem),
        domain_(problem.domain()),
        trees_(problem.decision().model.lone<BoundTrees>()->trees()),
        budget_(limits),
        with_lof_(limits.with_lof && problem.has_lof_limit()),
        limits_(domain_),
        geometry_(problem),
        cells_(trees_, problem.decision().space, domain_),
        stops_(problem, cells_),
        search_(problem, stops_, with_lof_),
        leanings_(domain_.features()) {
    for (std::size_t feature = 0; feature < domain_.features(); ++feature) {
      const std::size_t numbers = domain_.axes.size();
      positions_.features.push_back({positions_.costs.size(), 0, 0});
      positions_.costs.resize(positions_.costs.size() + (feature < numbers
                                                             ? trees_.cuts[feature].size() + 1
                                                             : domain_.choices[feature - numbers].length.size()));
      for (int cell = 0; feature < numbers && cell <= std::ssize(trees_.cuts[feature]); ++cell)
        ends_.push_back(cells_.exact(feature, cell, cell));
    }
  }

  Proposal run(Proposal proposal) {
    if (!proposal.candidates.empty()) search_.offer(proposal.candidates.front());
    const Distance start = search_.best_distance();
    TreeBox whole{limits_.whole(), {}, nullptr};
    whole.bound = proposal.lower_bound;
    for (const Choice& choice : domain_.choices) whole.open_levels.emplace_back(choice.length.size(), true);
    open_.push(std::move(whole));
    while (!open_.empty() && work_ < budget_.work && problem_.seconds_left() > budget_.reserve) visit(open_.pop());

    proposal.lower_bound = std::max(proposal.lower_bound, open_.least_bound(std::min(unresolved_, radius())));
    proposal.note_end(open_.empty(), unresolved_ < radius());
    if (search_.best() && search_.best_distance().beats(start)) proposal.candidates.assign({*search_.best()});
    return proposal;
  }

 private:
  [[nodiscard]] double radius() const { return proof_radius(search_.best_distance().value, budget_.gap); }

  /// Applies the rules and the radius. False if nothing is left.
  bool narrow(TreeBox& box) const {
    for (std::size_t c = 0; c < box.levels.size(); ++c) {
      const auto& lengths = domain_.choices[c].length;
      double least = kInfinity;
      for (int level = 0; level < std::ssize(lengths); ++level) {
        if (box.open_levels[c][level] && lengths[level] < least)
          std::tie(least, box.levels[c]) = std::pair(lengths[level], level);
      }
      if (least == kInfinity) return false;
    }
    return limits_.narrow_by_rules(box, radius());
  }

  /// Fills positions_ for a box, and returns the budget that the radius leaves beyond its nearest point.
  double price(const TreeBox& box) {
    const Norm norm = domain_.norm;
    limits_.nearest(box, point_);
    floor_ = power(norm, domain_.distance(point_).value);
    const double room = power(norm, radius()) - floor_;
    double dearest_point = 0;
    for (std::size_t feature = 0; feature < domain_.features(); ++feature) {
      auto& [offset, first, last] = positions_.features[feature];
      const std::size_t c = feature - box.sides.size();
      const bool is_number = feature < box.sides.size();
      first = is_number ? cells_.cell_of(feature, box.sides[feature].low) : 0;
      last = is_number ? cells_.cell_of(feature, box.sides[feature].high)
                       : static_cast<int>(box.open_levels[c].size() - 1);
      const double least = power(norm, is_number ? domain_.axes[feature].length(point_.numbers[feature])
                                                 : domain_.choices[c].length[box.levels[c]]);
      const bool may_change = is_number || limits_.may_change(box, feature);
      double dearest = 0;
      for (int p = first; p <= last; ++p) {
        double length = kInfinity;
        if (is_number) {
          const Range range = range_in(box, feature, p);
          if (range.low <= range.high)
            length = domain_.axes[feature].length(std::clamp(domain_.axes[feature].own, range.low, range.high));
        } else if (box.open_levels[c][p] && (may_change || p == box.levels[c])) {
          length = domain_.choices[c].length[p];
        }
        // Under the infinity norm nothing adds up, so only the radius counts.
        const double cost = norm == Norm::infinity ? 0 : power(norm, length) - least;
        const bool is_open = length < radius() && cost < room;
        positions_.costs[offset + p] = kInfinity;
        if (is_open) dearest = std::max(dearest, positions_.costs[offset + p] = cost);
      }
      dearest_point += dearest;
    }
    return dearest_point > 0 ? std::min(room, 1.01 * dearest_point) : TreeBound::kNoCosts;
  }

  [[nodiscard]] Range range_in(const Box& box, std::size_t number, int cell) const {
    const Range& ends = ends_[positions_.features[number].offset + cell];
    return {std::max(ends.low, box.sides[number].low), std::min(ends.high, box.sides[number].high)};
  }

  /// Cuts the box down to the positions that are left.
  bool keep_positions(TreeBox& box) {
    for (std::size_t feature = 0; feature < domain_.features(); ++feature) {
      auto [offset, first, last] = positions_.features[feature];
      const double* costs = positions_.of(feature);
      if (feature >= box.sides.size()) {
        for (int p = first; p <= last; ++p) box.open_levels[feature - box.sides.size()][p] = costs[p] < kInfinity;
        continue;
      }
      while (first <= last && costs[first] == kInfinity) ++first;
      while (first <= last && costs[last] == kInfinity) --last;
      if (first > last) return false;
      box.sides[feature].low = range_in(box, feature, first).low;
      box.sides[feature].high = range_in(box, feature, last).high;
    }
    return narrow(box);
  }

  /// Bounds each margin, and narrows the box. False if it is excluded.
  bool bound_margins(TreeBox& box) {
    const double budget = price(box);
    auto margins = problem_.decision().target.linear_margins();
    for (auto& margin : margins) margin.offset += problem_.end_allowance();
    auto bounds = std::make_shared<std::vector<TreeBound>>();
    std::vector<TreeBound::Leaning> leanings(leanings_.size());
    double tightest = -1;
    for (std::size_t m = 0; m < margins.size(); ++m) {
      std::optional<TreeBound> root;
      if (!box.bounds) root = TreeBound::build(trees_, margins[m], positions_, budget, budget_.work / kWorkForLeaf);
      if (!box.bounds && !root) return give_up_on(box), false;
      TreeBound& bound = bounds->emplace_back((root ? *root : (*box.bounds)[m]).within(positions_, budget));
      const double least = bound.tighten(positions_, budget, leanings);
      work_ += bound.work();
      if (least >= budget) return false;
      if (least > tightest) std::tie(tightest, leanings_) = std::pair(least, leanings);
    }
    if (domain_.norm != Norm::infinity) box.bound = std::max(box.bound, root(domain_.norm, floor_ + tightest));
    if (!box.bounds) open_.set_capacity(kMostOpenWork / std::max<std::size_t>(work_, 10'000) + 64);
    box.bounds = std::move(bounds);
    return keep_positions(box);
  }

  void visit(TreeBox box) {
    // 1. Bound the margins, and try where the bounds lean.
    ++boxes_;
    work_ += positions_.costs.size();
    if (!narrow(box) || !bound_margins(box)) return;
    if (boxes_ >= next_climb_) climb_from_leanings(box);
    if (!narrow(box)) return;

    // 2. Look at the nearest point that is left, and see what keeps it from being an answer.
    limits_.nearest(box, point_);
    if (!domain_.links_hold(point_)) {
      if (!geometry_.project(box, {}, radius())) return;
      point_ = geometry_.point();
    }
    const Target& target = problem_.decision().target;
    const bool is_accepted = target.accepts(target.margin(problem_.exact_scores(point_)) + problem_.end_allowance());
    const bool is_outlier = is_accepted && with_lof_ && !problem_.plausible(on_grids(point_));
    if (is_accepted && !is_outlier) try_cell(box);
    if (box.bound >= radius()) return;
    seen_outliers_ = seen_outliers_ || is_outlier;
    const auto open_category =
        std::ranges::find_if(box.open_levels, [](const auto& levels) { return std::ranges::count(levels, true) > 1; });
    const bool is_slice = open_category == box.open_levels.end();
    if (seen_outliers_ && is_slice && geometry_.is_implausible(box)) return;

    // 3. Split on that.
    const auto c = static_cast<std::size_t>(open_category - box.open_levels.begin());
    if (seen_outliers_ && !is_slice) return split_off_nearest(box, c);
    if (!is_accepted) {
      if (!split_on_leaning(box)) split_on_path(box);
    } else if (!split_on_rules(box, is_outlier) && !split_on_path(box)) {
      // The box is one cell, which is accepted by too little, or which the rules meet only in a sliver.
      if (!(is_outlier || !domain_.contains(point_)) || !box.is_point()) give_up_on(box);
    }
  }

  [[nodiscard]] Point on_grids(Point point) const {
    domain_.snap(point);
    domain_.tidy(point);
    return point;
  }

  /// Offers the nearest safe point in the cell of point_.
  void try_cell(const Box& box) {
    Point safe = on_grids(point_);
    cells_.settle(safe);
    if (!domain_.contains(safe)) {
      Domain cell = geometry_.load(box);
      for (std::size_t i = 0; i < cell.axes.size(); ++i) {
        const int place = cells_.cell_of(i, point_.numbers[i]);
        const Range range = cells_.safe(i, place, place);
        if (range.low <= range.high) std::tie(cell.axes[i].low, cell.axes[i].high) = std::pair(range.low, range.high);
      }
      cell.links = domain_.links;
      if (!Projector(cell).project({safe, {}, true, kInfinity, true}, safe)) return;
      domain_.tidy(safe);
    }
    if (domain_.distance(safe).beats(search_.best_distance()) && search_.offer(safe)) search_.climb(safe);
  }

  void climb_from_leanings(const Box& box) {
    next_climb_ = boxes_ + 1 + boxes_ / 16;
    limits_.nearest(box, point_);
    for (std::size_t feature = 0; feature < leanings_.size(); ++feature) {
      const auto stops = stops_.of(feature);
      const auto stop = std::ranges::find(stops, leanings_[feature].best, &Stops::Stop::cell);
      if (stop != stops.end()) Stops::move(point_, feature, *stop);
    }
    cells_.settle(point_);
    if (domain_.contains(point_)) search_.climb(point_);
  }

  void give_up_on(const Box& box) { unresolved_ = std::min(unresolved_, box.bound); }

  void push(TreeBox box) {
    if (narrow(box)) open_.push(std::move(box));
  }

  template <class Test>
  void split_levels(TreeBox box, std::size_t category, const Test& is_first) {
    TreeBox other = box;
    for (int level = 0; level < std::ssize(box.open_levels[category]); ++level)
      (is_first(level) ? other : box).open_levels[category][level] = false;
    push(std::move(other));
    push(std::move(box));
  }

  void split_off_nearest(TreeBox& box, std::size_t category) {
    const int nearest = box.levels[category];
    split_levels(std::move(box), category, [&](int level) { return level == nearest; });
  }

  /// False if the box lies on one side of the cut.
  bool split_at_cut(TreeBox& box, std::size_t number, int cut) {
    const double at = trees_.cuts[number][cut];
    if (box.sides[number].high <= at || box.sides[number].low > at) return false;
    TreeBox other = box;
    box.sides[number].high = cells_.exact(number, 0, cut).high;
    other.sides[number].low = cells_.exact(number, cut + 1, static_cast<int>(trees_.cuts[number].size())).low;
    if (domain_.axes[number].own > at) std::swap(box, other);
    push(std::move(other));
    push(std::move(box));
    return true;
  }

  bool split_on_leaning(TreeBox& box) {
    for (;;) {
      const auto most = std::ranges::max_element(leanings_, {}, &TreeBound::Leaning::doubt);
      if (std::exchange(most->doubt, 0) <= 0) return false;
      const auto feature = static_cast<std::size_t>(most - leanings_.begin());
      if (feature < box.sides.size()) {
        if (split_at_cut(box, feature, most->split)) return true;
      } else if (const std::size_t c = feature - box.sides.size(); std::ranges::count(box.open_levels[c], true) > 1) {
        split_off_nearest(box, c);
        return true;
      }
    }
  }

  /// On the first test along point_'s paths that the box does not decide. False if the box is a single cell.
  bool split_on_path(TreeBox& box) {
    for (int at : trees_.roots) {
      while (!trees_.nodes[at].is_leaf()) {
        const Trees::Node& node = trees_.nodes[at];
        const bool goes_left = trees_.sends_left(node, point_);
        at = goes_left ? node.left : node.right;
        if (trees_.is_number(node)) {
          if (split_at_cut(box, node.feature, node.index)) return true;
          continue;
        }
        const std::size_t c = node.feature - box.sides.size();
        const auto follows = [&](int level) { return (trees_.goes_left[node.index + level] != 0) == goes_left; };
        for (int level = 0; level < std::ssize(box.open_levels[c]); ++level) {
          if (!box.open_levels[c][level] || follows(level)) continue;
          split_levels(std::move(box), c, follows);
          return true;
        }
      }
    }
    return false;
  }

  /// On a cap or a grid that point_ breaks or, if it is an outlier or off the links, on the widest side.
  bool split_on_rules(TreeBox& box, bool is_outlier) {
    if (!is_outlier && domain_.contains(point_)) return false;
    const Cap* cap = domain_.caps_hold(point_) ? nullptr : limits_.open_cap(box);
    std::size_t chosen = 0;
    double best = 0;
    for (std::size_t i = 0; i < box.sides.size(); ++i) {
      const Axis& axis = domain_.axes[i];
      const double width = box.sides[i].width() / problem_.decision().space.numbers[i].range();
      double score = width > (axis.step > 0 ? 0 : kNarrowest) ? width + (axis.allows(point_.numbers[i]) ? 0 : 1e6) : 0;
      if (cap != nullptr)
        score = limits_.is_undecided(box, i) && std::ranges::binary_search(cap->features, i)
                    ? kNarrowest + axis.length(point_.numbers[i])
                    : 0;
      if (score > best) std::tie(best, chosen) = std::pair(score, i);
    }
    if (best == 0) return false;
    TreeBox other = box;
    limits_.split(box, other, chosen, cap != nullptr, point_.numbers[chosen]);
    push(std::move(other));
    push(std::move(box));
    return true;
  }

  Problem& problem_;
  const Domain& domain_;
  const Trees& trees_;
  TreeProofLimits budget_;
  bool with_lof_;
  BoxLimits limits_;
  BoxGeometry geometry_;
  Cells cells_;
  TreeStops stops_;
  Stepwise search_;  ///< Keeps the best answer.
  OpenBoxes<TreeBox> open_;
  Positions positions_;
  std::vector<Range> ends_;  ///< Of each number's cells, laid out like the positions.
  double floor_ = 0;         ///< The cost of the priced box's nearest point.
  std::vector<TreeBound::Leaning> leanings_;
  double unresolved_ = kInfinity;
  std::size_t boxes_ = 0;
  std::size_t next_climb_ = 0;
  std::size_t work_ = 0;
  bool seen_outliers_ = false;
  Point point_;
};

}  // namespace

Proposal prove_trees(Problem& problem, Proposal start, const TreeProofLimits& limits) {
  return TreeProver(problem, limits).run(std::move(start));
}

}  // namespace elsewise
