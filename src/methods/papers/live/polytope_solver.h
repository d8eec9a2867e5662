#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "methods/papers/live/neighbor_cells.h"
#include "methods/shared/brancher.h"
#include "numeric/dense.h"
#include "problem/problem.h"

namespace elsewise {

/// Solves a Problem exactly within one affine piece of the model. The inputs are the only variables, and a face enters
/// the program only when it is broken.
class PolytopeSolver final : private Brancher {
 public:
  /// `domain` is the problem's, or the part of it that can still hold a better answer.
  PolytopeSolver(Problem& problem, const Domain& domain);

  /// The piece's nearest valid point, if it beats `rival`. `piece` is from Polytopes. It spends of the `nodes`.
  bool solve_piece(const DenseLayer<double>& piece, const Distance& rival, std::size_t& nodes, Point& result);
  [[nodiscard]] bool was_exhaustive() const { return exhaustive_; }

 private:
  bool separate(std::span<const double> z) override;
  bool branch_further(std::size_t depth) override;
  bool must_stop() override { return problem_.out_of_time(); }

  bool separate_piece(std::span<const double> z);
  void branch_on_neighbors(std::size_t depth, NeighborCells& cells);
  /// How far a point that beats the cutoff can be from lof_centre_, in the encoded space.
  [[nodiscard]] double lof_radius() const;

  Problem& problem_;
  const DenseLayer<double>* piece_ = nullptr;
  AlignedVector<double> wires_;
  std::vector<std::size_t> broken_;
  std::vector<double> slopes_;
  std::vector<double> weights_;
  std::optional<NeighborCells> cells_;
  Point lof_centre_;  ///< The optimum of the node where the branching on neighbours began.
  double lof_centre_objective_ = 0;
};

}  // namespace elsewise
