#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "model/scorer.h"
#include "model/trees/leaf_memory.h"

namespace elsewise {

/// Scores all the moves from a point at once, by one walk along its path in each tree, with a look down every branch
/// that a move takes.
class MoveWalk {
 public:
  MoveWalk(const Trees& trees, LeafMemory& memory) : trees_(trees), memory_(memory) {}

  /// As Scorer::score_moves.
  std::size_t score(const Point& point, const Moves& moves, std::span<double> scores);

 private:
  /// Cells of a number, or levels of a category.
  struct Span {
    int first;
    int last;
  };

  /// A node on a path. Some move leaves the path there only if reach_[side] is above `beyond`.
  struct Turn {
    int at;
    int side;
    int beyond;
  };
  /// It is kept until the point reaches another leaf, which few moves cause.
  struct Path {
    int leaf = -1;
    std::vector<Turn> turns;
  };

  void trace(int root, Path& path) const;
  void walk(const Path& path);
  void try_cells(const Trees::Node& node);
  /// Notes the other levels of a category that a node tests.
  void try_levels(int at, int feature);
  /// Notes what the leaves below a node give the cells of `span`, with the other features as they are.
  void branch_off(int at, int feature, Span span);
  void note(int feature, Span span, int leaf);
  /// Turns a feature's rises into one score for each of its moves. The point's own scores come first in `scores`.
  void add_up(std::size_t feature, std::size_t output, std::span<double> scores) const;

  const Trees& trees_;
  LeafMemory& memory_;
  std::vector<Path> paths_;  ///< By tree.
  const Moves* moves_ = nullptr;
  Point point_;
  std::vector<Span> open_;  ///< By feature: the cells that follow the walk so far. None, once a category was tried.
  std::vector<std::pair<int, Span>> narrowed_;  ///< What this tree's walk has replaced in open_.
  /// For each number, the last cell of its moves and the negative of their first. Then one entry for all categories.
  std::vector<int> reach_;
  std::vector<std::ptrdiff_t> cell_zero_;  ///< By feature: the row of rises_ that its cell 0 would have.
  std::vector<double> rises_;              ///< By cell and score: the change from the cell before.
  std::size_t side_trips_ = 0;             ///< The leaves that this call has reached off the paths.
  int own_leaf_ = 0;
  TreeIndex::Outputs own_outputs_;
};

}  // namespace elsewise
