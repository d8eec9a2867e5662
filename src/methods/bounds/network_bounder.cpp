#include "methods/bounds/network_bounder.h"

#include <algorithm>

#include "numeric/vectors.h"

namespace elsewise {
namespace {

struct NetworkBounderTuning {
  /// Rounds that tune the ReLUs' lower lines. Later ones gain little.
  int tunings = 10;
  /// A box gets a network of its own if its last one had this many wires, and at most this share of them is left.
  std::size_t least_wires_to_drop = 200;
  double share_left = 0.92;
  /// Such networks that may live at once, which bounds their memory.
  std::size_t most_memos = 128;
  /// A bound counts as this much work for each wire, in the steps of a TreeBound.
  std::size_t work_for_wire = 20;
};
constexpr NetworkBounderTuning kNetworkBounder;

}  // namespace

NetworkBounder::NetworkBounder(const BoundNetwork& network, std::size_t part, const BoxLimits& limits,
                               const Space& space)
    : network_(network),
      part_(part),
      limits_(limits),
      enclosure_(network, space),
      axes_(limits.domain().axes),
      looseness_(axes_.size()) {}

void NetworkBounder::enter(Box& box, double radius, Effort effort) {
  effort_ = effort;
  work_ += kNetworkBounder.work_for_wire * network_.fast().wires();
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    axes_[i] = limits_.domain().axes[i].floor_over({box.sides[i].low, box.sides[i].high});
  }
  limits_.nearest(box, nearest_);
  balls_.clear();
  const Norm norm = limits_.domain().norm;
  if (radius < kInfinity && norm != Norm::infinity) {
    // What the box's nearest point leaves of the radius bounds every step from it.
    const double left = std::max(0.0, power(norm, radius) - power(norm, limits_.domain().distance(nearest_).value));
    balls_.push_back({nearest_.numbers, root(norm, left) + kProjectionSlack, norm == Norm::two});
    if (box.ball) balls_.push_back(*box.ball);
  }
  if (effort == Effort::tight) return enclosure_.enclose_tightly({axes_, nearest_.levels, balls_});
  enclosure_.enclose({axes_, nearest_.levels, balls_}, box.memo<Network<float>>(part_));
}

void NetworkBounder::upper_line(std::span<const double> weights, LinearBound& line) {
  enclosure_.bound(weights, effort_ == Effort::plain ? 0 : kNetworkBounder.tunings, line);
}

void NetworkBounder::add_looseness(std::span<double> by_number) {
  enclosure_.looseness(looseness_);
  add_scaled(by_number, 1, looseness_);
}

bool NetworkBounder::leave(Box& box) {
  const auto* memo = box.memo<Network<float>>(part_);
  const Network<float>& network = memo != nullptr ? *memo : network_.fast();
  std::size_t wires = network.inputs;
  for (const auto& layer : network.layers) wires += layer.outputs;
  if (effort_ == Effort::tight || wires < kNetworkBounder.least_wires_to_drop) return true;

  const std::vector<bool> live = enclosure_.live_wires();
  if (static_cast<double>(std::ranges::count(live, true)) > kNetworkBounder.share_left * static_cast<double>(wires))
    return true;
  if (memos_.size() == kNetworkBounder.most_memos) std::erase_if(memos_, [](const auto& old) { return old.expired(); });
  if (memos_.size() == kNetworkBounder.most_memos) return true;
  const auto smaller = std::make_shared<const Network<float>>(keep_wires(network, live));
  memos_.push_back(smaller);
  box.set_memo(part_, smaller);
  return true;
}

}  // namespace elsewise
