#include "methods/prove/box_bounder.h"
#include "model/network/bound_network.h"
#include "numeric/vectors.h"

#include <algorithm>
#include <cmath>

namespace elsewise {
namespace {

constexpr int kTunings = 10;
/// A bound is rarely of use if it lies above the margin by these shares of the margin, and of its change in the box.
constexpr double kExcessOverMargin = 0.65;
constexpr double kExcessOverSwing = 0.25;
/// In needed margins. Below this the excess is the slack for rounding, which no split removes.
constexpr double kLeastExcess = 1000;

/// A box gets a network of its own if its last one was large, and this share of it is left. Their number is bounded.
constexpr std::size_t kLeastWiresToDrop = 200;
constexpr double kShareLeft = 0.92;
constexpr std::size_t kMostParts = 128;

}  // namespace

BoxBounder::BoxBounder(Problem& problem)
    : problem_(problem),
      limits_(problem.domain()),
      geometry_(problem),
      enclosure_(*problem.decision().model.lone<BoundNetwork>(), problem.decision().space),
      margins_(problem.decision().target.linear_margins()),
      looseness_(problem.domain().axes.size()) {
  // A margin that is only concave gets one more cut: its tangent near the middle of each box.
  if (!problem.decision().target.is_linear()) margins_.push_back(margins_.back());
  cuts_.resize(margins_.size());
}

void BoxBounder::enclose(const Box& box, double radius, Effort effort) {
  const Domain& local = geometry_.load(box);
  limits_.nearest(box, nearest_);
  balls_.clear();
  const Norm norm = local.norm;
  if (radius < kInfinity && norm != Norm::infinity) {
    // What the box's nearest point leaves of the radius bounds every step from it.
    const double left = std::max(0.0, power(norm, radius) - power(norm, local.distance(nearest_).value));
    balls_.push_back({nearest_.numbers, root(norm, left) + kProjectionSlack, norm == Norm::two});
    if (box.ball) balls_.push_back(*box.ball);
  }
  if (effort == Effort::tight) return enclosure_.enclose_tightly({local.axes, box.levels, balls_});
  enclosure_.enclose({local.axes, box.levels, balls_}, box.network.get());
}

bool BoxBounder::bound_margin(Box& box, double radius, Effort effort) {
  if (effort == Effort::tight) box.network.reset();
  enclose(box, radius, effort);
  const Target& target = problem_.decision().target;
  if (!target.is_linear()) {
    std::vector<double> scores(problem_.decision().model.outputs());
    enclosure_.centre_scores(scores);
    const double margin = target.margin(scores, margins_.back().weights);
    margins_.back().offset = margin - dot(margins_.back().weights, scores);
  }
  double tightest = kInfinity;
  for (std::size_t m = 0; m < margins_.size(); ++m) {
    LinearBound& cut = cuts_[m];
    enclosure_.bound(margins_[m].weights, effort == Effort::plain ? 0 : kTunings, cut);
    cut.constant += margins_[m].offset;
    const double most = cut.most + margins_[m].offset;
    if (most <= 0 && !target.accepts(most)) return false;
    if (!std::isfinite(most)) cut = {std::vector<double>(box.sides.size()), 1, 1};
    if (most >= tightest) continue;
    tightest = most;
    note_looseness(box, cut);
  }
  for (const LinearBound& cut : cuts_) {
    if (!limits_.narrow_by_cut(box, cut.slopes, 1, -cut.constant)) return false;
  }
  if (!geometry_.project(box, cuts_, radius) || !limits_.narrow_by_rules(box, radius)) return false;
  if (effort != Effort::tight) drop_dead_units(box);
  return true;
}

void BoxBounder::drop_dead_units(Box& box) {
  const Network<float>& network = box.network ? *box.network : problem_.decision().model.lone<BoundNetwork>()->fast();
  const std::vector<bool> live = enclosure_.live_wires();
  std::size_t wires = network.inputs;
  for (const auto& layer : network.layers) wires += layer.outputs;

  if (wires < kLeastWiresToDrop ||
      static_cast<double>(std::ranges::count(live, true)) > kShareLeft * static_cast<double>(wires))
    return;
  if (parts_.size() == kMostParts) std::erase_if(parts_, [](const auto& part) { return part.expired(); });
  if (parts_.size() == kMostParts) return;
  box.network = std::make_shared<const Network<float>>(keep_wires(network, live));
  parts_.push_back(box.network);
}

double BoxBounder::centre_margin(const Box& box) {
  if (Point centre = box.centre(); centre != centre_) {
    centre_ = std::move(centre);
    centre_margin_ = problem_.clearance(centre_) + problem_.needed_margin();
  }
  return centre_margin_;
}

void BoxBounder::note_looseness(Box& box, const LinearBound& cut) {
  enclosure_.looseness(looseness_);
  double total = 0;
  for (std::size_t i = 0; i < box.sides.size(); ++i) {
    Box::Side& side = box.sides[i];
    side.looseness = side.width() > 0 ? looseness_[i] / side.width() : 0;
    side.slope = std::abs(cut.slopes[i]);
    total += looseness_[i];
  }
  const double margin = centre_margin(box);
  box.excess = total > 0 ? (cut.constant + dot(cut.slopes, centre_.numbers) - margin) / (total * total) : 0;
}

bool BoxBounder::is_too_wide(const Box& box) {
  double looseness = 0;
  double swing = 0;
  for (const Box::Side& side : box.sides) {
    looseness += side.looseness * side.width();
    swing += side.slope * side.width() / 2;
  }
  const double excess = box.excess * looseness * looseness;

  return excess > std::max(kExcessOverSwing * swing, kLeastExcess * problem_.needed_margin()) &&
         excess > kExcessOverMargin * std::abs(centre_margin(box));
}

}  // namespace elsewise
