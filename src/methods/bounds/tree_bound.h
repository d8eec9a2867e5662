// An upper bound on a linear form of some trees' scores, among the points whose cost is within a budget.
//
// Problem: choose a position (a cell, or a level) for each feature. That fixes a leaf in each tree. Maximise the sum of
// the leaves' values, with the positions' costs adding up to at most the budget.
// Relaxation: let each tree choose its leaf, and each feature its position, on its own. A Lagrange multiplier for each
// tree, feature and position charges the tree, and pays the feature, for using that position; a price does the same
// for the budget. At a real point the charges and payments cancel, so
//
//   sum over trees of  max over leaves (value - the multipliers along its path)
//   + sum over features of  max over positions (the multipliers there - price * cost)  +  price * budget
//
// is at least the optimum.
// Guarantee: the bound holds for any multipliers and any price of at least 0, so the sweeps may stop at any time. A
// sweep sets the multipliers of one feature after another to their best, given the rest.
//
// A cap on changes is a second budget, with a price of its own: each position but the feature's *home* costs one
// change.
//
// A test of a combination of categories is unfolded into its tests of single ones, as far as the budget reaches. A tree
// that this would make too large is left *loose*: such a test may go each way that some point takes, at no charge.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/head.h"
#include "model/trees/trees.h"
#include "numeric/norm.h"
#include "numeric/range_best.h"

namespace elsewise {

/// What each position of each feature costs: a number's cells, or a category's levels. Infinite where it is excluded.
struct Positions {
  /// For a feature that the cap does not count, or has counted already.
  static constexpr int kNoHome = -1;

  struct Feature {
    std::size_t offset;  ///< Of position 0 in `costs`.
    int first;           ///< Only the positions from `first` to `last` count.
    int last;
    int home = kNoHome;  ///< Every other position takes one of the changes that are left.

    [[nodiscard]] bool leaves_home(int from, int to) const { return home != kNoHome && (home < from || home > to); }
  };
  std::vector<Feature> features;
  std::vector<double> costs;  ///< Beyond the feature's cheapest.
  int changes_left = 0;

  /// Appends a feature with `count` positions, all of which are open at no cost.
  void add_feature(std::size_t count) {
    features.push_back({costs.size(), 0, static_cast<int>(count) - 1});
    costs.resize(costs.size() + count);
  }

  [[nodiscard]] double* of(std::size_t feature) { return costs.data() + features[feature].offset; }
  [[nodiscard]] const double* of(std::size_t feature) const { return costs.data() + features[feature].offset; }
};

class TreeBound {
 public:
  /// The budget where every position is free.
  static constexpr double kNoCosts = 1e-300;

  /// What the last sweep saw of a feature. Its means are over the positions, with more weight on the better ones.
  struct Leaning {
    int best = -1;    ///< The most promising position; -1 if no tree cares.
    double cost = 0;  ///< The mean cost.
    double away = 0;  ///< The mean count of changes.
  };

  struct Plan {
    std::size_t most_leaves;
    bool is_reweighed = false;  ///< Whether set_form will be given other weights.
  };

  /// Whether sweeps exclude the positions that cannot reach a margin of 0, which makes later sweeps tighter.
  enum class Exclusion { in_each_sweep, none };

  /// What a tree is charged for a feature at each position from `position` up to that of its next Multiplier.
  struct Multiplier {
    std::size_t tree;  ///< Its place in the model.
    std::size_t feature;
    int position;
    bool is_first;  ///< Of those for this tree and feature.
    double value;
  };

  /// From the leaves that can be reached within `budget`. Nothing if there are too many.
  static std::optional<TreeBound> build(const Trees& trees, const LinearForm& form, const Positions& positions,
                                        double budget, Plan plan);
  /// Turns to another form, and keeps the multipliers.
  void set_form(const Trees& trees, const LinearForm& form);
  /// The same bound, less what fewer positions and a smaller budget rule out.
  [[nodiscard]] TreeBound within(const Positions& positions, double budget) const;

  /// Sweeps while that pays. Returns a cost that every point with a margin of 0 or more has at least: `budget` or more
  /// if there is none.
  double tighten(Positions& positions, double budget, std::span<Leaning> leanings,
                 Exclusion exclusion = Exclusion::in_each_sweep);

  // For a certificate. All but uncharged() describe the last sweep of a tighten() with Exclusion::none.
  /// The bound with no multipliers and no prices, raised only by the rounding of its sum.
  [[nodiscard]] double uncharged() const;
  [[nodiscard]] double last_value() const { return last_value_; }
  [[nodiscard]] double price() const { return price_; }
  [[nodiscard]] double change_price() const { return change_price_; }
  /// The pairs of a tree and a feature that it tests.
  [[nodiscard]] std::size_t factors() const { return first_factor_.back(); }
  [[nodiscard]] std::vector<Multiplier> multipliers() const;
  /// Excludes each position at which the bound is below 0 by more than `allowance`.
  void exclude(Positions& positions, double allowance);

  /// Frees what only tighten() needs.
  void shrink();
  [[nodiscard]] std::size_t bytes() const;

  /// The bound itself, after tighten().
  [[nodiscard]] double most() const { return most_; }
  /// Whether some tree is loose, so that a bound built anew on fewer positions may be tighter than within().
  [[nodiscard]] bool is_loose() const { return is_loose_; }
  /// The steps that this object has cost.
  [[nodiscard]] std::size_t work() const { return work_; }

 private:
  friend class TreeBoundBuilder;

  /// For soundness, as a share of the size of the bound's terms: far above what their sums lose in double.
  static constexpr double kSumSlack = 1e-11;

  struct Leaf {
    double value;
    double score;  ///< Less the multipliers.
  };
  /// Positions that one tree does not tell apart.
  struct Segment {
    int first;
    int last;
  };
  /// The leaves of one tree that allow the same segments of one feature.
  struct Group {
    std::uint32_t first_member;
    std::uint32_t end_member;
    double multiplier;
  };
  /// One tree's use of one feature. Each field starts a run that the next Factor's ends.
  struct Factor {
    std::uint32_t tree;
    std::uint32_t first_segment;
    std::uint32_t first_group;
    std::size_t first_leaf;  ///< In group_of_.
  };

  [[nodiscard]] std::span<const std::uint32_t> members(const Group& group) const {
    return std::span(members_).subspan(group.first_member, group.end_member - group.first_member);
  }
  [[nodiscard]] std::size_t leaves_of(std::uint32_t tree) const { return first_leaf_[tree + 1] - first_leaf_[tree]; }
  /// Starts a Factor, or with the last call ends the one before.
  void mark(std::uint32_t tree);
  /// By leaf: the least that reaching it costs, which is infinite if that takes too many changes.
  [[nodiscard]] std::vector<double> leaf_costs(const Positions& positions) const;
  void copy_factor(const TreeBound& from, std::size_t factor, std::uint32_t tree, std::span<const std::uint32_t> kept,
                   const double* costs, Positions::Feature span);

  /// Into sums_: the most that a feature and its trees can give with it at each position.
  void sum_by_position(std::size_t feature, Positions& positions);
  /// Sets a feature's multipliers, and excludes the positions that would lower the bound by more than `gap`. Nothing if
  /// none is left.
  std::optional<Leaning> update(std::size_t feature, Positions& positions, double gap, double scale);
  [[nodiscard]] Leaning lean(const double* costs, Positions::Feature span, double scale) const;
  /// Adds to sums_, as differences, the best leaf that the Factor's tree has with the feature at each position.
  void gather(std::size_t factor, double* costs, Positions::Feature span);
  /// Sets the Factor's multipliers, so that its tree has a `share` of each position's sum.
  void scatter(std::size_t factor, double share, Positions::Feature span);
  [[nodiscard]] double best_leaf(std::size_t tree, double Leaf::*field) const;
  [[nodiscard]] double total(double Leaf::*field) const;

  double constant_ = 0;
  double slack_ = 0;   ///< For rounding.
  double price_ = -1;  ///< Negative until the first sweep.
  double change_price_ = 0;
  double most_ = 0;
  double last_value_ = 0;
  std::vector<std::uint32_t> places_;  ///< By tree: its place in the model.
  std::vector<Leaf> leaves_;
  std::vector<int> nodes_;                    ///< By leaf, if the bound is reweighed.
  std::vector<std::uint32_t> first_leaf_{0};  ///< By tree.
  std::vector<std::size_t> first_factor_{0};  ///< By feature.
  std::vector<Factor> factors_;
  std::vector<Segment> segments_;
  std::vector<Group> groups_;
  std::vector<std::uint32_t> members_;   ///< Segments, counted within their Factor.
  std::vector<std::uint32_t> group_of_;  ///< For each leaf of each Factor's tree, counted within the Factor.
  std::size_t work_ = 0;
  bool is_loose_ = false;

  // Scratch.
  std::vector<double> reach_;  ///< By segment: the best leaf that allows it, without this feature's multiplier.
  std::vector<double> by_group_;
  std::vector<double> sums_;  ///< By position.
  RangeMax best_sums_;
  std::vector<std::uint32_t> renumbered_;
};

}  // namespace elsewise
