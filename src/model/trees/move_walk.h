#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "model/scorer.h"
#include "model/trees/leaf_memory.h"

namespace elsewise {

/// Scores all the moves from a point at once, by one walk down each tree with a look down every branch that it passes.
class MoveWalk {
 public:
  MoveWalk(const Trees& trees, LeafMemory& memory) : trees_(trees), memory_(memory) {}

  /// As Scorer::score_moves.
  void score(const Point& point, const Moves& moves, std::span<double> scores);

 private:
  /// Cells of a number, or levels of a category.
  struct Span {
    int first;
    int last;
  };

  void walk(int at);
  /// Notes the other levels of the categories that a node tests, and walks on.
  void try_levels(int at, std::span<const int> features);
  /// Notes what the leaves below a node give the cells of `span`, with the other features as they are.
  void branch_off(int at, int feature, Span span);
  void note(int feature, Span span, int leaf);
  /// Turns a feature's rises into one score for each of its moves. The point's own scores come first in `scores`.
  void add_up(std::size_t feature, std::size_t output, std::span<double> scores) const;

  const Trees& trees_;
  LeafMemory& memory_;
  std::vector<char> is_moved_;  ///< By tree: whether it tests a feature that has a move.
  const Moves* moves_ = nullptr;
  Point point_;
  std::vector<Span> open_;  ///< By feature: the cells that follow the walk so far. None, once a category was tried.
  std::vector<std::ptrdiff_t> cell_zero_;  ///< By feature: the row of rises_ that its cell 0 would have.
  std::vector<double> rises_;              ///< By cell and score: the change from the cell before.
  int own_leaf_ = 0;
  TreeIndex::Outputs own_outputs_;
};

}  // namespace elsewise
