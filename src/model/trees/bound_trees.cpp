#include "model/trees/bound_trees.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "model/trees/cut_probes.h"
#include "model/trees/move_walk.h"

namespace elsewise {
namespace {

/// A MoveWalk costs about as much as this many passes.
constexpr std::size_t kPassesForMoves = 6;

class TreeScorer final : public Scorer {
 public:
  explicit TreeScorer(const Trees& trees) : trees_(trees), walk_(trees) {}

  void score(std::span<const Point> points, std::span<double> scores) override {
    const std::size_t outputs = trees_.outputs();
    for (std::size_t p = 0; p < points.size(); ++p) std::ranges::copy(trees_.base, &scores[p * outputs]);
    for (const int root : trees_.roots) {
      for (std::size_t p = 0; p < points.size(); ++p) {
        const auto leaf = trees_.scores(trees_.leaf(root, points[p]));
        for (std::size_t o = 0; o < outputs; ++o) scores[p * outputs + o] += leaf[o];
      }
    }
  }

  std::size_t score_moves(const Point& point, const Moves& moves, std::span<double> scores) override {
    walk_.score(point, moves, scores);
    return kPassesForMoves;
  }

  void gradient(std::span<const double> /*weights*/, std::span<double> slopes) override {
    std::ranges::fill(slopes, 0);
  }

  /// What a sum in float32 does lose, or what roundings of its partial sums usually would, in another order.
  double rounding_error(const Point& point, std::span<const double> exact) override {
    double worst = 0;
    for (std::size_t o = 0; o < exact.size(); ++o) {
      auto sum = static_cast<float>(trees_.base[o]);
      double squares = 0;
      for (const int root : trees_.roots) {
        sum += static_cast<float>(trees_.scores(trees_.leaf(root, point))[o]);
        squares += double{sum} * sum;
      }
      worst =
          std::max({worst, std::abs(sum - exact[o]), std::sqrt(squares) * std::numeric_limits<float>::epsilon() / 2});
    }
    return worst;
  }

  bool is_exact_in_float(const Point& point, double score) override {
    auto sum = static_cast<float>(trees_.base[0]);
    for (const int root : trees_.roots) {
      const double next = sum + trees_.scores(trees_.leaf(root, point))[0];
      if ((sum = static_cast<float>(next)) != next) return false;
    }
    return sum == score;
  }

 private:
  const Trees& trees_;
  MoveWalk walk_;
};

}  // namespace

BoundTrees::BoundTrees(Trees trees, const Dataset& data) : trees_(std::move(trees)) {
  TreeScorer scorer(trees_);
  rounding_error_ = measure_rounding(scorer, trees_.outputs(), data);
}

std::unique_ptr<Scorer> BoundTrees::make_scorer() const { return std::make_unique<TreeScorer>(trees_); }

std::vector<Point> BoundTrees::beside_cuts(const Space& space, const Dataset& data) const {
  return cut_probes(trees_, space, data);
}

}  // namespace elsewise
