#include "methods/bounds/margin_floor.h"

#include <algorithm>
#include <cmath>

#include "methods/shared/cells.h"
#include "model/network/bound_network.h"
#include "model/network/enclosure.h"
#include "model/trees/bound_trees.h"
#include "numeric/vectors.h"

namespace elsewise {
namespace {

/// The margin's floor, given a way to find that of weights . scores.
template <class Least>
double least_margin(const Target& target, const Least& least_of) {
  double least = kInfinity;
  std::vector<double> scores(target.linear_margins().front().weights.size());
  for (const auto& [weights, offset] : target.linear_margins()) {
    const double lead = least_of(weights);
    least = std::min(least, lead + offset);
    scores[std::ranges::min_element(weights) - weights.begin()] = -lead;
  }
  // Against all classes together, scores that give the wanted one its least lead over each give the least margin.
  return target.is_linear() ? least : target.margin(scores);
}

class NetworkFloor final : public MarginFloor {
 public:
  NetworkFloor(const Decision& decision, std::span<const int> levels)
      : target_(decision.target), levels_(levels), enclosure_(*decision.model.lone<BoundNetwork>(), decision.space) {}

  double least(std::span<const Axis> box) override {
    enclosure_.enclose({box, levels_, {}});
    return least_margin(target_, [&](std::vector<double> weights) {
      for (double& weight : weights) weight = -weight;
      enclosure_.bound(weights, 2, bound_);
      return -bound_.most;
    });
  }

  bool split(std::span<Axis> box, std::span<Axis> other) override {
    std::vector<double> shares(box.size());
    enclosure_.looseness(shares);
    const auto i = static_cast<std::size_t>(std::ranges::max_element(shares) - shares.begin());
    box[i].high = other[i].low = (box[i].low + box[i].high) / 2;
    return shares[i] > 0;
  }

 private:
  const Target& target_;
  std::span<const int> levels_;
  Enclosure<double> enclosure_;
  LinearBound bound_;
};

class TreeFloor final : public MarginFloor {
 public:
  TreeFloor(const Problem& problem, std::span<const int> levels)
      : target_(problem.decision().target),
        trees_(problem.decision().model.lone<BoundTrees>()->trees()),
        cells_(trees_, problem.decision().space, problem.domain()),
        slice_{{}, {levels.begin(), levels.end()}} {}

  double least(std::span<const Axis> box) override {
    widest_ = nullptr;
    spread_ = 0;
    return least_margin(target_, [&](std::span<const double> weights) {
      double sum = dot(weights, trees_.base);
      for (const int root : trees_.roots) sum += least_leaf(root, box, weights);
      return sum;
    });
  }

  bool split(std::span<Axis> box, std::span<Axis> other) override {
    if (widest_ == nullptr) return false;
    box[widest_->feature].high = widest_->cut;
    other[widest_->feature].low = std::nextafter(widest_->cut, kInfinity);
    return true;
  }

  [[nodiscard]] bool is_safe_end(std::size_t number, double value) const override {
    const int cell = cells_.cell_of(number, value);
    const Range safe = cells_.safe(number, cell, cell);
    return value >= safe.low && value <= safe.high;
  }

 private:
  double least_leaf(int at, std::span<const Axis> box, std::span<const double> weights) {
    const Trees::Node& node = trees_.nodes[at];
    if (node.is_leaf()) return dot(weights, trees_.scores(at));
    if (!trees_.is_number(node))
      return least_leaf(trees_.sends_left(node, slice_) ? node.left : node.right, box, weights);
    if (box[node.feature].high <= node.cut) return least_leaf(node.left, box, weights);
    if (box[node.feature].low > node.cut) return least_leaf(node.right, box, weights);
    const double left = least_leaf(node.left, box, weights);
    const double right = least_leaf(node.right, box, weights);
    if (std::abs(left - right) > spread_) std::tie(spread_, widest_) = std::pair(std::abs(left - right), &node);
    return std::min(left, right);
  }

  const Target& target_;
  const Trees& trees_;
  Cells cells_;
  Point slice_;
  const Trees::Node* widest_ = nullptr;  ///< The open test whose sides differ most.
  double spread_ = 0;
};

}  // namespace

std::unique_ptr<MarginFloor> margin_floor(const Problem& problem, std::span<const int> levels) {
  if (problem.decision().model.lone<BoundTrees>() != nullptr) return std::make_unique<TreeFloor>(problem, levels);
  return std::make_unique<NetworkFloor>(problem.decision(), levels);
}

}  // namespace elsewise
