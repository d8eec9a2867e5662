#include "methods/prove/box_bounder.h"

#include <algorithm>
#include <cmath>

namespace elsewise {
namespace {

/// Taken off a projection's distance, for the solver's tolerance.
constexpr double kProjectionSlack = 1e-8;
/// The solvers take a tiny coefficient for zero, so their verdict is used only where costs and widths are this close.
constexpr double kWidestScale = 1e5;
/// Each link is loosened by this share of its terms, which is more than the gate allows it.
constexpr double kLinkSlack = 1e-11;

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
      local_(problem.domain()),
      enclosure_(problem.goal().model, problem.goal().space),
      margins_(problem.goal().target.linear_margins(problem.goal().model.outputs())),
      relaxation_(local_),
      looseness_(local_.axes.size()) {
  if (problem.has_lof_limit()) lof_bound_.emplace(*problem.goal().density, problem.workspace().density);
  // A margin that is only concave gets one more cut: its tangent near the middle of each box.
  if (!problem.goal().target.is_linear(problem.goal().model.outputs())) margins_.push_back(margins_.back());
  cuts_.resize(margins_.size());
  for (LinearLimit& link : local_.links) {
    double size = 0;
    for (std::size_t i = 0; i < link.factors.size(); ++i) {
      size += std::abs(link.factors[i]) * (1 + std::abs(local_.axes[i].low) + std::abs(local_.axes[i].high));
    }
    link.low -= kLinkSlack * size;
    link.high += kLinkSlack * size;
  }
}

void BoxBounder::load(const Box& box) {
  for (std::size_t i = 0; i < box.sides.size(); ++i) {
    local_.axes[i].low = box.sides[i].low;
    local_.axes[i].high = box.sides[i].high;
  }
}

void BoxBounder::enclose(const Box& box, double radius, Effort effort) {
  load(box);
  limits_.nearest(box, nearest_);
  balls_.clear();
  const Norm norm = local_.norm;
  if (radius < kInfinity && norm != Norm::infinity) {
    // What the box's nearest point leaves of the radius bounds every step from it.
    const double left = std::max(0.0, power(norm, radius) - power(norm, local_.distance(nearest_).value));
    balls_.push_back({nearest_.numbers, root(norm, left) + kProjectionSlack, norm == Norm::two});
    if (box.ball) balls_.push_back(*box.ball);
  }
  if (effort == Effort::tight) return enclosure_.enclose_tightly({local_.axes, box.levels, balls_});
  enclosure_.enclose({local_.axes, box.levels, balls_}, box.network.get());
}

bool BoxBounder::bound_margin(Box& box, double radius, Effort effort) {
  if (effort == Effort::tight) box.network.reset();
  enclose(box, radius, effort);
  const Target& target = problem_.goal().target;
  if (const std::size_t outputs = problem_.goal().model.outputs(); !target.is_linear(outputs)) {
    std::vector<double> scores(outputs);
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
    if (most <= 0) return false;
    if (!std::isfinite(most)) cut = {std::vector<double>(box.sides.size()), 1, 1};
    if (most >= tightest) continue;
    tightest = most;
    note_looseness(box, cut);
  }
  for (const LinearBound& cut : cuts_) {
    if (!limits_.narrow_by_cut(box, cut.slopes, 1, -cut.constant)) return false;
  }
  if (!project(box, radius) || !limits_.narrow_by_rules(box, radius)) return false;
  if (effort != Effort::tight) drop_dead_units(box);
  return true;
}

void BoxBounder::drop_dead_units(Box& box) {
  const Network<float>& network = box.network ? *box.network : problem_.goal().model.fast_network();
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

const Point& BoxBounder::centre_of(const Box& box) {
  centre_.levels = box.levels;
  centre_.numbers.clear();
  for (const Box::Side& side : box.sides) centre_.numbers.push_back((side.low + side.high) / 2);
  return centre_;
}

double BoxBounder::centre_margin(const Box& box) {
  if (centre_of(box) != scored_) scored_margin_ = problem_.clearance(scored_ = centre_) + problem_.needed_margin();
  return scored_margin_;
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

bool BoxBounder::is_well_scaled() const {
  double cheapest = kInfinity;
  double dearest = 0;
  for (std::size_t i = 0; i < local_.axes.size(); ++i) {
    const Axis& axis = local_.axes[i];
    const double range = problem_.goal().space.numbers[i].range();
    if (axis.is_fixed()) continue;
    cheapest = std::min(cheapest, axis.least_rate() * range);
    dearest = std::max(dearest, std::max(axis.up, axis.down) * std::max(range, axis.high - axis.low));
  }
  return dearest <= kWidestScale * cheapest;
}

bool BoxBounder::project(Box& box, double radius) {
  load(box);
  limits_.nearest(box, nearest_);
  if (!is_well_scaled()) return true;
  relaxation_.build({nearest_});
  for (const LinearBound& cut : cuts_) relaxation_.add_row(cut.slopes, 1, -cut.constant);
  solver_.start(relaxation_.program());
  const Outcome outcome = solver_.solve(relaxation_.program(), kInfinity);
  if (outcome != Outcome::solved) return outcome != Outcome::infeasible;
  relaxation_.read_point(solver_.point(), nearest_);
  const double distance = std::max(0.0, relaxation_.least_distance(local_.distance(nearest_)) - kProjectionSlack);
  box.bound = std::max(box.bound, distance);
  if (local_.norm == Norm::two && distance < radius && radius < kInfinity) {
    // The projection is optimal over a convex set, so a squared distance grows by the square of any step from it.
    const double reach = std::sqrt(radius * radius - distance * distance) + kProjectionSlack;
    if (!box.ball || reach < box.ball->radius) box.ball = Ball{nearest_.numbers, reach, true};
  }
  return true;
}

bool BoxBounder::is_implausible(const Box& box) {
  if (!lof_bound_) return false;
  load(box);
  return !problem_.plausible(centre_of(box)) && !problem_.within_limit(lof_bound_->least(local_.axes, centre_));
}

}  // namespace elsewise
