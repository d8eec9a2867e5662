#include "model/trees/leaf_memory.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace elsewise {
namespace {

void add_nodes(const Trees& trees, int at, int tree, TreeIndex& index) {
  const Trees::Node& node = trees.nodes[at];
  if (node.is_leaf()) {
    auto& [first, end] = index.outputs[tree];
    for (std::size_t o = 0; o < trees.outputs(); ++o) {
      if (trees.scores(at)[o] != 0) std::tie(first, end) = std::pair(std::min(first, o), std::max(end, o + 1));
    }
    return;
  }
  for (const int feature : node.is_combination() ? std::span<const int>(trees.combinations[node.index].features)
                                                 : std::span(&node.feature, 1)) {
    if (index.users[feature].empty() || index.users[feature].back() != tree) index.users[feature].push_back(tree);
  }
  add_nodes(trees, node.left, tree, index);
  add_nodes(trees, node.right, tree, index);
}

}  // namespace

TreeIndex::TreeIndex(const Trees& trees, std::size_t features)
    : users(features), outputs(trees.roots.size(), {trees.outputs(), 0}) {
  for (int tree = 0; tree < std::ssize(trees.roots); ++tree) add_nodes(trees, trees.roots[tree], tree, *this);
}

std::span<const int> LeafMemory::leaves(const Point& point) {
  const std::size_t count = trees_.roots.size();
  const std::size_t numbers = point.numbers.size();
  stale_.clear();
  for (std::size_t f = 0; f < index_.users.size() && !leaves_.empty() && stale_.size() < count; ++f) {
    const bool is_same =
        f < numbers ? point.numbers[f] == point_.numbers[f] : point.levels[f - numbers] == point_.levels[f - numbers];
    if (!is_same) stale_.insert(stale_.end(), index_.users[f].begin(), index_.users[f].end());
  }
  if (leaves_.empty() || stale_.size() >= count) {
    leaves_.resize(count);
    stale_.resize(count);
    std::iota(stale_.begin(), stale_.end(), 0);
  }
  if (!stale_.empty()) scores_.clear();
  point_ = point;
  descend();
  return leaves_;
}

std::span<const double> LeafMemory::scores(const Point& point) {
  leaves(point);
  if (!scores_.empty()) return scores_;
  scores_ = trees_.base;
  if (scores_.size() == 1) {
    // This sum stays in a register.
    scores_[0] = std::accumulate(leaves_.begin(), leaves_.end(), scores_[0],
                                 [&](double sum, int leaf) { return sum + trees_.scores(leaf)[0]; });
    return scores_;
  }
  for (std::size_t tree = 0; tree < leaves_.size(); ++tree) {
    const auto [first, end] = index_.outputs[tree];
    for (std::size_t o = first; o < end; ++o) scores_[o] += trees_.scores(leaves_[tree])[o];
  }
  return scores_;
}

void LeafMemory::descend() {
  for (const int tree : stale_) leaves_[tree] = trees_.roots[tree];
  // One level of every tree at a time, and with no branch on the way taken, so that their waits for memory overlap.
  for (std::size_t open = stale_.size(); open > 0;) {
    std::size_t kept = 0;
    for (const int tree : std::span(stale_).first(open)) {
      const Trees::Node& node = trees_.nodes[leaves_[tree]];
      if (node.is_leaf()) continue;
      leaves_[tree] = node.right + (node.left - node.right) * static_cast<int>(trees_.sends_left(node, point_));
      stale_[kept++] = tree;
    }
    open = kept;
  }
}

}  // namespace elsewise
