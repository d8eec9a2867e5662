// An upper bound on one linear margin of some trees, among the points within a budget of cost. It is the Lagrangian
// dual
//
//   sum over trees of  max over leaves (value - the tolls of its path)
//   + sum over features of  max over positions (the tolls that trees charge there - price * cost)  +  price * budget,
//
// which holds for any tolls. Each sweep sets the tolls of one feature after another to their best, given the rest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/trees/trees.h"
#include "problem/target.h"

namespace elsewise {

/// What each position of each feature costs: a number's cells, or a category's levels. Infinite where it is excluded.
struct Positions {
  struct Feature {
    std::size_t offset;  ///< Of position 0 in `costs`.
    int first;           ///< Only the positions from `first` to `last` count.
    int last;
  };
  std::vector<Feature> features;
  std::vector<double> costs;  ///< Beyond the feature's cheapest.

  [[nodiscard]] double* of(std::size_t feature) { return costs.data() + features[feature].offset; }
  [[nodiscard]] const double* of(std::size_t feature) const { return costs.data() + features[feature].offset; }
};

class TreeBound {
 public:
  /// The budget where every position is free.
  static constexpr double kNoCosts = 1e-300;

  /// What the last sweep saw of a feature.
  struct Leaning {
    int best = -1;     ///< The most promising position; -1 if no tree cares.
    double cost = 0;   ///< The mean among it and its rivals.
    int split = -1;    ///< A position such that it and the next are worth telling apart.
    double doubt = 0;  ///< How much that is worth.
  };

  /// From the leaves that can be reached within `budget`. Nothing if there are more than `most_leaves`.
  static std::optional<TreeBound> build(const Trees& trees, const LinearForm& margin, const Positions& positions,
                                        double budget, std::size_t most_leaves);
  /// The same bound, less what narrower positions and a smaller budget rule out.
  [[nodiscard]] TreeBound within(const Positions& positions, double budget) const;

  /// Sweeps while that pays, and excludes the positions that cannot reach a margin of 0. Returns a cost that every
  /// point with such a margin has at least: `budget` or more if there is none.
  double tighten(Positions& positions, double budget, std::span<Leaning> leanings);

  /// The steps that this object has cost.
  [[nodiscard]] std::size_t work() const { return work_; }

 private:
  friend class TreeBoundBuilder;

  /// Of the size of the bound's terms: far above what their sums lose in double.
  static constexpr double kTollSlack = 1e-11;

  struct Leaf {
    double value;
    double score;  ///< Less the tolls.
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
    double toll;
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
  [[nodiscard]] std::vector<double> leaf_costs(const Positions& positions) const;
  void copy_factor(const TreeBound& from, std::size_t factor, std::uint32_t tree, std::span<const std::uint32_t> kept,
                   const double* costs, Positions::Feature span);

  /// Sets a feature's tolls, and excludes the positions that would lower the bound by more than `gap`. Nothing if none
  /// is left.
  std::optional<Leaning> update(std::size_t feature, Positions& positions, double gap, double scale);
  Leaning lean(const double* costs, Positions::Feature span, double scale);
  void gather(std::size_t factor, double* costs, Positions::Feature span);
  void scatter(std::size_t factor, double share, Positions::Feature span);
  [[nodiscard]] double total(double Leaf::*field) const;

  double constant_ = 0;
  double slack_ = 0;   ///< For rounding.
  double price_ = -1;  ///< Negative until the first sweep.
  std::vector<Leaf> leaves_;
  std::vector<std::uint32_t> first_leaf_{0};  ///< By tree.
  std::vector<std::size_t> first_factor_{0};  ///< By feature.
  std::vector<Factor> factors_;
  std::vector<Segment> segments_;
  std::vector<Group> groups_;
  std::vector<std::uint32_t> members_;   ///< Segments, counted within their Factor.
  std::vector<std::uint32_t> group_of_;  ///< For each leaf of each Factor's tree, counted within the Factor.
  std::size_t work_ = 0;

  // Scratch.
  std::vector<double> reach_;  ///< By segment: the best leaf that allows it, without this feature's toll.
  std::vector<double> by_group_;
  std::vector<double> sums_;  ///< By position.
  std::vector<double> weights_;
  std::vector<double> best_below_;
  std::vector<double> best_above_;
  std::vector<std::uint32_t> renumbered_;
};

}  // namespace elsewise
