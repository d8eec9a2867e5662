// Making a TreeBound: from the trees, and from a wider one.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "methods/bounds/least_costs.h"
#include "methods/bounds/tree_bound.h"
#include "numeric/norm.h"
#include "numeric/vectors.h"

namespace elsewise {
namespace {

constexpr std::uint32_t kDropped = std::numeric_limits<std::uint32_t>::max();
/// A tree is left loose if unfolding its combinations adds more paths than this. More would tighten the bound, but a
/// thousand such trees fill some hundred MiB.
constexpr std::size_t kMostUnfoldedPaths = 1024;
/// A test within a combination costs about this much work.
constexpr std::size_t kWorkForUnfolding = 20;
/// Most trees have no more groups than this for one feature, so one allocation serves.
constexpr std::size_t kUsualGroups = 7;

}  // namespace

class TreeBoundBuilder {
 public:
  TreeBoundBuilder(const Trees& trees, const LinearForm& form, const Positions& positions, double budget)
      : trees_(trees),
        form_(form),
        positions_(positions),
        budget_(budget),
        uses_(positions.features.size()),
        path_(positions.features.size()),
        least_costs_(trees.thresholds.size()) {
    for (std::size_t i = 0; i < least_costs_.size(); ++i) least_costs_[i].assign(positions, i);
  }

  std::optional<TreeBound> run(TreeBound::Plan plan) {
    is_reweighed_ = plan.is_reweighed;
    made_.constant_ = form_.offset + dot(form_.weights, trees_.base);
    double size = std::abs(made_.constant_);
    for (std::uint32_t place = 0; place < trees_.roots.size(); ++place) {
      const int root = trees_.roots[place];
      if (!is_reweighed_ && !has_weight(root)) continue;
      made_.places_.push_back(place);
      add_tree(root);
      size += largest_;
      if (made_.leaves_.size() > plan.most_leaves) return std::nullopt;
      made_.first_leaf_.push_back(static_cast<std::uint32_t>(made_.leaves_.size()));
    }
    made_.slack_ = TreeBound::kSumSlack * size;
    for (std::size_t feature = 0; feature < uses_.size(); ++feature) {
      for (Use& use : uses_[feature]) add_factor(feature, use);
      made_.first_factor_.push_back(made_.factors_.size());
    }
    made_.mark(0);
    return std::move(made_);
  }

 private:
  /// The positions that a path allows: a span of them and, for a category, some levels within it.
  struct Allowed {
    int first = 0;
    int last = 0;
    std::vector<bool> levels{};
    double cost = 0;
  };
  struct Use {
    std::uint32_t tree;
    std::vector<Allowed> groups;
    std::vector<std::uint32_t> group_of;
  };

  [[nodiscard]] std::uint32_t tree() const { return static_cast<std::uint32_t>(made_.first_leaf_.size() - 1); }

  /// Whether a leaf below a node counts in the form. A tree of another class or part has none.
  [[nodiscard]] bool has_weight(int at) const {
    const Trees::Node& node = trees_.nodes[at];
    return node.is_leaf() ? dot(form_.weights, trees_.scores(at)) != 0
                          : has_weight(node.left) || has_weight(node.right);
  }

  Use& use_of(int feature) {
    auto& uses = uses_[feature];
    if (uses.empty() || uses.back().tree != tree()) {
      const auto [offset, first, last, home] = positions_.features[feature];
      Use& use = uses.emplace_back(Use{tree(), {}, {}});
      use.groups.reserve(kUsualGroups);
      use.group_of.reserve(2 * kUsualGroups);
      use.groups.push_back(
          {first, last, std::vector<bool>(feature < std::ssize(trees_.thresholds) ? 0 : last + 1, true)});
    }
    return uses.back();
  }

  [[nodiscard]] Allowed on_side(Allowed allowed, const Trees::Node& node, bool left) const {
    if (trees_.is_number(node)) {
      (left ? allowed.last : allowed.first) =
          left ? std::min(allowed.last, node.index) : std::max(allowed.first, node.index + 1);
      allowed.cost = least_costs_[node.feature].of(allowed.first, allowed.last);
      return allowed;
    }
    const double* costs = positions_.of(node.feature);
    allowed.cost = kInfinity;
    for (int level = allowed.first; level <= allowed.last; ++level) {
      allowed.levels[level] = allowed.levels[level] && (trees_.goes_left[node.index + level] != 0) == left;
      if (allowed.levels[level]) allowed.cost = std::min(allowed.cost, costs[level]);
    }
    return allowed;
  }

  /// 1 if the feature must leave its home.
  [[nodiscard]] int changes_on(int feature, const Allowed& allowed) const {
    const Positions::Feature& span = positions_.features[feature];
    const bool lacks_level = span.home != Positions::kNoHome && !allowed.levels.empty() && !allowed.levels[span.home];
    return span.leaves_home(allowed.first, allowed.last) || lacks_level ? 1 : 0;
  }

  void add_tree(int root) {
    largest_ = 0;
    added_paths_ = 0;
    unfolds_ = true;
    visit(root, 0);
    if (added_paths_ <= kMostUnfoldedPaths) return;
    made_.leaves_.resize(made_.first_leaf_.back());
    if (is_reweighed_) made_.nodes_.resize(made_.leaves_.size());
    for (auto& uses : uses_) {
      if (!uses.empty() && uses.back().tree == tree()) uses.pop_back();
    }
    made_.is_loose_ = true;
    unfolds_ = false;
    visit(root, 0);
  }

  /// What the path allows of a node's feature on either side of it, the left first.
  std::array<Allowed, 2> sides_of(const Trees::Node& node) {
    const Allowed& parent = use_of(node.feature).groups[path_[node.feature]];
    return {on_side(parent, node, true), on_side(parent, node, false)};
  }

  /// Calls `next` with the child, and its cost, for each side of a node that is within the budget. Meanwhile the path
  /// holds that side.
  template <class Next>
  void follow(const Trees::Node& node, std::array<Allowed, 2> sides, double cost, const Next& next) {
    const std::uint32_t parent = path_[node.feature];
    on_path_.push_back(node.feature);
    for (std::size_t side = 0; side < sides.size(); ++side) {
      auto& groups = use_of(node.feature).groups;
      const double more = cost + sides.at(side).cost - groups[parent].cost;
      const int changes = changes_on(node.feature, sides.at(side)) - changes_on(node.feature, groups[parent]);
      if (!(more < budget_) || changes_ + changes > positions_.changes_left) continue;
      path_[node.feature] = static_cast<std::uint32_t>(groups.size());
      groups.push_back(std::move(sides.at(side)));
      changes_ += changes;
      next(side == 0 ? node.left : node.right, more);
      changes_ -= changes;
    }
    on_path_.pop_back();
    path_[node.feature] = parent;
  }

  /// Goes down a combination's own tree, and from each of its leaves on below the `asker`.
  void unfold(int at, double cost, const Trees::Node& asker) {
    if (added_paths_ > kMostUnfoldedPaths) return;
    const Trees::Node& node = trees_.nodes[at];
    if (node.is_leaf()) return visit(node.index != 0 ? asker.left : asker.right, cost);
    made_.work_ += kWorkForUnfolding;
    auto sides = sides_of(node);
    if (sides[0].cost == kInfinity) return unfold(node.right, cost, asker);
    if (sides[1].cost == kInfinity) return unfold(node.left, cost, asker);
    std::size_t followed = 0;
    follow(node, std::move(sides), cost, [&](int child, double more) {
      added_paths_ += followed++;
      unfold(child, more, asker);
    });
  }

  /// Notes what the leaves of a combination say that are within the budget: at 0 a no, and at 1 a yes.
  void find_answers(int at, double cost, std::array<bool, 2>& is_said) {
    if (is_said[0] && is_said[1]) return;
    const Trees::Node& node = trees_.nodes[at];
    if (node.is_leaf()) {
      is_said.at(node.index) = true;
      return;
    }
    made_.work_ += kWorkForUnfolding;
    follow(node, sides_of(node), cost, [&](int child, double more) {
      find_answers(child, more, is_said);
      use_of(node.feature).groups.pop_back();
    });
  }

  void visit_combination(const Trees::Node& node, double cost) {
    const int root = trees_.combinations[node.index].root;
    if (unfolds_) return unfold(root, cost, node);
    std::array<bool, 2> is_said{};
    find_answers(root, cost, is_said);
    if (is_said[1]) visit(node.left, cost);
    if (is_said[0]) visit(node.right, cost);
  }

  void visit(int at, double cost) {
    const Trees::Node& node = trees_.nodes[at];
    if (node.is_leaf()) {
      const double value = dot(form_.weights, trees_.scores(at));
      largest_ = std::max(largest_, std::abs(value));
      for (const int feature : on_path_) {
        auto& group_of = uses_[feature].back().group_of;
        group_of.resize(made_.leaves_.size() - made_.first_leaf_.back() + 1);
        group_of.back() = path_[feature];
      }
      made_.leaves_.push_back({value, value});
      if (is_reweighed_) made_.nodes_.push_back(at);
      return;
    }
    if (node.is_combination()) return visit_combination(node, cost);
    follow(node, sides_of(node), cost, [&](int child, double more) { visit(child, more); });
  }

  void add_factor(std::size_t feature, Use& use) {
    made_.mark(use.tree);
    starts_.clear();
    for (const Allowed& group : use.groups) starts_.insert(starts_.end(), {group.first, group.last + 1});
    for (int level = use.groups[0].first; feature >= trees_.thresholds.size() && level <= use.groups[0].last; ++level)
      starts_.push_back(level);
    sort_distinct(starts_);
    for (std::size_t s = 0; s + 1 < starts_.size(); ++s) made_.segments_.push_back({starts_[s], starts_[s + 1] - 1});
    for (const Allowed& group : use.groups) {
      const auto first = static_cast<std::uint32_t>(made_.members_.size());
      for (auto s = std::ranges::lower_bound(starts_, group.first); *s <= group.last; ++s) {
        if (group.levels.empty() || group.levels[*s])
          made_.members_.push_back(static_cast<std::uint32_t>(s - starts_.begin()));
      }
      made_.groups_.push_back({first, static_cast<std::uint32_t>(made_.members_.size()), 0});
    }
    use.group_of.resize(made_.leaves_of(use.tree));
    made_.group_of_.insert(made_.group_of_.end(), use.group_of.begin(), use.group_of.end());
  }

  const Trees& trees_;
  const LinearForm& form_;
  const Positions& positions_;
  double budget_;
  TreeBound made_;
  std::vector<std::vector<Use>> uses_;   ///< By feature.
  std::vector<std::uint32_t> path_;      ///< By feature: the group of the node at hand.
  std::vector<LeastCosts> least_costs_;  ///< By number.
  std::vector<int> on_path_;
  std::vector<int> starts_;  ///< Of the segments of the Factor at hand.
  int changes_ = 0;          ///< Along the path.
  double largest_ = 0;
  bool is_reweighed_ = false;
  bool unfolds_ = true;
  std::size_t added_paths_ = 0;  ///< By unfolding the tree at hand.
};

std::optional<TreeBound> TreeBound::build(const Trees& trees, const LinearForm& form, const Positions& positions,
                                          double budget, Plan plan) {
  return TreeBoundBuilder(trees, form, positions, budget).run(plan);
}

void TreeBound::set_form(const Trees& trees, const LinearForm& form) {
  constant_ = form.offset + dot(form.weights, trees.base);
  double size = std::abs(constant_);
  for (std::size_t tree = 0; tree + 1 < first_leaf_.size() && !nodes_.empty(); ++tree) {
    double largest = 0;
    for (std::size_t l = first_leaf_[tree]; l < first_leaf_[tree + 1]; ++l) {
      const double value = dot(form.weights, trees.scores(nodes_[l]));
      leaves_[l] = {value, leaves_[l].score + (value - leaves_[l].value)};
      largest = std::max(largest, std::abs(value));
    }
    size += largest;
  }
  slack_ = std::max(slack_, kSumSlack * size);
}

void TreeBound::shrink() {
  for (auto* scratch : {&reach_, &by_group_, &sums_}) *scratch = std::vector<double>();
  best_sums_ = {};
}

std::size_t TreeBound::bytes() const {
  const auto size_of = [](const auto&... parts) { return ((parts.capacity() * sizeof(*parts.data())) + ...); };
  return size_of(leaves_, nodes_, places_, first_leaf_, first_factor_, factors_, segments_, groups_, members_,
                 group_of_);
}

void TreeBound::mark(std::uint32_t tree) {
  factors_.push_back({tree, static_cast<std::uint32_t>(segments_.size()), static_cast<std::uint32_t>(groups_.size()),
                      group_of_.size()});
}

std::vector<double> TreeBound::leaf_costs(const Positions& positions) const {
  struct Outlay {
    double cost = 0;
    int changes = 0;
  };
  std::vector<Outlay> totals(leaves_.size());
  std::vector<Outlay> by_segment;
  std::vector<Outlay> by_group;
  LeastCosts least_costs;
  for (std::size_t feature = 0; feature < positions.features.size(); ++feature) {
    const Positions::Feature span = positions.features[feature];
    if (first_factor_[feature] < first_factor_[feature + 1]) least_costs.assign(positions, feature);
    for (std::size_t f = first_factor_[feature]; f < first_factor_[feature + 1]; ++f) {
      const Factor& factor = factors_[f];
      by_segment.clear();
      for (std::size_t s = factor.first_segment; s < factors_[f + 1].first_segment; ++s) {
        const int first = std::max(span.first, segments_[s].first);
        const int last = std::min(span.last, segments_[s].last);
        by_segment.push_back({least_costs.of(first, last), span.leaves_home(first, last) ? 1 : 0});
      }
      by_group.clear();
      for (std::size_t g = factor.first_group; g < factors_[f + 1].first_group; ++g) {
        Outlay least{kInfinity, 1};
        for (const std::uint32_t member : members(groups_[g]))
          least = {std::min(least.cost, by_segment[member].cost), std::min(least.changes, by_segment[member].changes)};
        by_group.push_back(least);
      }
      Outlay* total = totals.data() + first_leaf_[factor.tree];
      for (std::size_t l = 0, count = leaves_of(factor.tree); l < count; ++l) {
        const Outlay& own = by_group[group_of_[factor.first_leaf + l]];
        total[l] = {total[l].cost + own.cost, total[l].changes + own.changes};
      }
    }
  }
  std::vector<double> costs;
  costs.reserve(totals.size());
  for (const Outlay& total : totals) costs.push_back(total.changes <= positions.changes_left ? total.cost : kInfinity);
  return costs;
}

void TreeBound::copy_factor(const TreeBound& from, std::size_t factor, std::uint32_t tree,
                            std::span<const std::uint32_t> kept, const double* costs, Positions::Feature span) {
  const Factor& old = from.factors_[factor];
  const std::size_t segment_count = from.factors_[factor + 1].first_segment - old.first_segment;
  const std::size_t first_member = members_.size();
  mark(tree);
  const Factor made = factors_.back();
  renumbered_.assign(segment_count + from.factors_[factor + 1].first_group - old.first_group, kDropped);
  for (std::size_t s = 0; s < segment_count; ++s) {
    const Segment segment{std::max(span.first, from.segments_[old.first_segment + s].first),
                          std::min(span.last, from.segments_[old.first_segment + s].last)};
    if (std::all_of(costs + segment.first, costs + std::max(segment.first, segment.last + 1),
                    [](double cost) { return cost == kInfinity; }))
      continue;
    renumbered_[s] = static_cast<std::uint32_t>(segments_.size() - made.first_segment);
    segments_.push_back(segment);
  }
  for (const std::uint32_t leaf : kept) {
    const std::uint32_t group = from.group_of_[old.first_leaf + leaf];
    std::uint32_t& number = renumbered_[segment_count + group];
    if (number == kDropped) {
      number = static_cast<std::uint32_t>(groups_.size() - made.first_group);
      const auto first = static_cast<std::uint32_t>(members_.size());
      for (const std::uint32_t member : from.members(from.groups_[old.first_group + group])) {
        if (renumbered_[member] != kDropped) members_.push_back(renumbered_[member]);
      }
      groups_.push_back(
          {first, static_cast<std::uint32_t>(members_.size()), from.groups_[old.first_group + group].multiplier});
    }
    group_of_.push_back(number);
  }
  if (members_.size() - first_member < (groups_.size() - made.first_group) * (segments_.size() - made.first_segment))
    return;

  // Every leaf allows every position, so the tree no longer cares, and its multipliers are paid back.
  for (std::size_t l = 0; l < kept.size(); ++l) {
    leaves_[first_leaf_[tree] + l].score += groups_[made.first_group + group_of_[made.first_leaf + l]].multiplier;
  }
  factors_.pop_back();
  segments_.resize(made.first_segment);
  groups_.resize(made.first_group);
  group_of_.resize(made.first_leaf);
  members_.resize(first_member);
}

TreeBound TreeBound::within(const Positions& positions, double budget) const {
  TreeBound made;
  made.constant_ = constant_;
  made.slack_ = slack_;
  made.price_ = price_;
  made.change_price_ = change_price_;
  made.is_loose_ = is_loose_;
  made.places_ = places_;
  made.work_ = 2 * group_of_.size() + leaves_.size();
  made.leaves_.reserve(leaves_.size());
  made.first_leaf_.reserve(first_leaf_.size());
  made.factors_.reserve(factors_.size());
  made.segments_.reserve(segments_.size());
  made.groups_.reserve(groups_.size());
  made.members_.reserve(members_.size());
  made.group_of_.reserve(group_of_.size());
  const std::vector<double> costs = leaf_costs(positions);
  std::vector<std::uint32_t> kept;  // Counted within their trees.
  for (std::uint32_t tree = 0; tree + 1 < first_leaf_.size(); ++tree) {
    for (std::uint32_t leaf = first_leaf_[tree]; leaf < first_leaf_[tree + 1]; ++leaf) {
      if (!(costs[leaf] < budget)) continue;
      kept.push_back(leaf - first_leaf_[tree]);
      made.leaves_.push_back(leaves_[leaf]);
      if (!nodes_.empty()) made.nodes_.push_back(nodes_[leaf]);
    }
    made.first_leaf_.push_back(static_cast<std::uint32_t>(kept.size()));
  }
  for (std::size_t feature = 0; feature < positions.features.size(); ++feature) {
    for (std::size_t f = first_factor_[feature]; f < first_factor_[feature + 1]; ++f) {
      const std::uint32_t tree = factors_[f].tree;
      made.copy_factor(*this, f, tree, std::span(kept).subspan(made.first_leaf_[tree], made.leaves_of(tree)),
                       positions.of(feature), positions.features[feature]);
    }
    made.first_factor_.push_back(made.factors_.size());
  }
  made.mark(0);
  return made;
}

}  // namespace elsewise
