#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <vector>

#include "methods/shared/relaxation.h"

namespace elsewise {

/// Depth-first branch and bound on a Relaxation, over levels, then caps, then grids. Every node starts warm from its
/// parent. A subclass may add constraints as they are found to be broken.
class Brancher {
 public:
  explicit Brancher(const Domain& domain) : domain_(domain), relaxation_(domain) {}
  virtual ~Brancher() = default;

 protected:
  /// Searches the Relaxation as it was built, for a point whose objective is below `cutoff`.
  bool run(double cutoff, std::size_t nodes, Point& result);

  /// Adds rows that `z`, which stands for current_, breaks. They last while its node does. False if there are none.
  virtual bool separate(std::span<const double> /*z*/) { return false; }
  /// Called once the levels are whole and the caps hold. True if it has dealt with the node.
  virtual bool branch_further(std::size_t /*depth*/) { return false; }
  virtual bool must_stop() { return false; }

  void branch(std::size_t depth);
  /// Solves a node, with separation, into current_. False if the node holds nothing better.
  bool solve(std::size_t depth);
  /// Gives the next depth a copy of this node's solver.
  Solver& descend(std::size_t depth);
  /// Branches on a category that can still change level, if there is one, and with `only_changed` one that has changed.
  bool branch_on_open_category(std::size_t depth, bool only_changed);
  [[nodiscard]] double objective(std::size_t depth) { return relaxation_.program().objective(stack_[depth].point()); }

  const Domain& domain_;
  Relaxation relaxation_;
  Point current_;
  double cutoff_ = kInfinity;
  std::size_t nodes_left_ = 0;
  bool exhaustive_ = true;  ///< False once a node was left unsearched.

 private:
  using Mover = Relaxation::Mover;

  bool branch_on_fraction(std::size_t depth);
  void branch_on_level(std::size_t depth, std::size_t category, int level);
  void branch_on_cap(std::size_t depth, const Cap& cap);
  bool branch_on_grid(std::size_t depth);

  std::deque<Solver> stack_ = std::deque<Solver>(1);
  std::vector<bool> counted_;  ///< By number: this branch has given it a place under the caps.
  std::vector<bool> open_;     ///< By category: this branch has not fixed its level.
  Point best_;
  bool found_ = false;
};

}  // namespace elsewise
