#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "model/trees/trees.h"

namespace elsewise {

/// Which trees matter to what.
struct TreeIndex {
  struct Outputs {
    std::size_t first = 0;
    std::size_t end = 0;
  };

  TreeIndex(const Trees& trees, std::size_t features);

  std::vector<std::vector<int>> users;  ///< By feature: the trees that test it.
  std::vector<Outputs> outputs;         ///< By tree: the scores that it adds to. A booster's tree has one class.
};

/// The leaves of the last point. A search moves few features at a time, and on a wide table most trees test none of
/// them.
class LeafMemory {
 public:
  LeafMemory(const Trees& trees, const TreeIndex& index) : trees_(trees), index_(index) {}

  /// By tree. They last until the next call.
  std::span<const int> leaves(const Point& point);
  /// The base plus those leaves, which last as long.
  std::span<const double> scores(const Point& point);
  [[nodiscard]] const TreeIndex& index() const { return index_; }

 private:
  /// Takes each of the stale trees from its root to its leaf.
  void descend();

  const Trees& trees_;
  const TreeIndex& index_;
  Point point_;
  std::vector<int> leaves_;
  std::vector<int> stale_;
  std::vector<double> scores_;  ///< Empty until they are asked for.
};

}  // namespace elsewise
