#include "methods/bounds/network/relu_splitter.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <utility>

#include "methods/bounds/network/cut_finder.h"
#include "methods/bounds/network/tuning.h"
#include "methods/boxes/box_geometry.h"
#include "numeric/vectors.h"

namespace elsewise {

bool ReluSplitter::suits(const Problem& problem, const BoxLimits& limits) {
  const Domain& domain = limits.domain();
  if (!CutFinder::suits(problem) || !problem.decision().target.is_linear()) return false;
  if (domain.norm != Norm::one || !domain.is_linear()) return false;
  // Through a third layer, the spreads of a RayBound grow too wide.
  const auto hidden = CutFinder::network_of(problem).exact().hidden_layers();
  std::size_t relus = 0;
  for (const auto& layer : hidden) relus += layer.outputs;
  return hidden.size() <= 2 && relus <= kNetworkBound.most_relus_to_split &&
         most_moving(limits, limits.whole()) > kNetworkBound.few_numbers;
}

ReluSplitter::ReluSplitter(const Problem& problem, const BoxLimits& limits, std::size_t part)
    : problem_(problem),
      limits_(limits),
      network_(CutFinder::network_of(problem)),
      part_(part),
      bound_(network_.exact(), problem.decision().space, limits.domain().axes) {}

bool ReluSplitter::bound(Box& box, double radius, std::span<const LinearForm> margins, std::vector<LinearBound>& cuts) {
  // 1. Enclose the box. A step from the apex adds its whole length to the distance.
  const auto& layers = network_.exact().layers;
  work_ += kNetworkBound.work_for_wire * network_.exact().wires();
  limits_.nearest(box, apex_);
  rays_ = rays_of(limits_, box, apex_);
  double lengths = 0;
  for (const Ray& ray : rays_) lengths += ray.reach * ray.rate;
  left_ = std::clamp(radius - limits_.domain().distance(apex_).value, 0.0, lengths) + kProjectionSlack;
  const auto* phases = box.memo<Phases>(part_);
  phases_ = phases != nullptr ? *phases : Phases();
  bound_.enclose(apex_, rays_, left_, phases_);
  std::vector<double> aim = box.projection->witness;
  for (std::size_t i = 0; i < aim.size(); ++i) aim[i] = std::clamp(aim[i], box.sides[i].low, box.sides[i].high);
  bound_.aim_at(aim);

  // 2. Cut off the witness.
  const auto impose = [&](const RayBound::Line& line) {
    // An overflow bounds nothing.
    if (!std::isfinite(line.constant + dot(line.slopes, line.slopes))) return true;
    cuts.push_back(cut_of(line));
    return tighten(box, line);
  };
  for (const auto& [layer, wire, is_on] : phases_) {
    const double sign = is_on ? 1 : -1;
    if (sign * bound_.pre_activation(wire) >= 0) continue;
    std::vector<double> weights(layers[layer].outputs);
    weights[wire - layers[layer].first_output] = sign;
    if (const auto line = bound_.bound(layer, weights); line.at_aim < 0 && !impose(line)) return false;
  }
  return std::ranges::all_of(margins, [&](const LinearForm& margin) {
    RayBound::Line line = bound_.bound(layers.size() - 1, margin.weights);
    line.constant += margin.offset + kUsualErrors * network_.usual_rounding_error();
    return impose(line);
  });
}

bool ReluSplitter::tighten(Box& box, const RayBound::Line& line) const {
  // The line is highest where what is left goes to the steepest rays. Let the last of those have the slope `price`.
  std::vector<std::pair<double, double>> steepest;
  for (std::size_t r = 0; r < rays_.size(); ++r) {
    if (line.slopes[r] > 0) steepest.emplace_back(line.slopes[r], rays_[r].reach * rays_[r].rate);
  }
  std::ranges::sort(steepest, std::greater{});
  double price = 0;
  double spent = 0;
  for (const auto& [slope, length] : steepest) {
    if (spent >= left_) break;
    spent += length;
    if (spent >= left_) price = slope;
  }
  // For any price, the line is at most  constant + price left + sum_r (slope_r - price) u_r.  That is at most `most`,
  // and falls below 0 if one ray alone is too far from its best end.
  double most = line.constant + price * left_;
  for (const auto& [slope, length] : steepest) most += std::max(0.0, slope - price) * length;
  if (most < 0) return false;
  for (std::size_t r = 0; r < rays_.size(); ++r) {
    const Ray& ray = rays_[r];
    const double gain = (line.slopes[r] - price) * ray.rate;
    if (std::abs(gain) * ray.reach <= most) continue;
    const double end = apex_.numbers[ray.number] + ray.sign * (gain > 0 ? ray.reach - most / gain : most / -gain);
    const bool is_floor = (gain > 0) == (ray.sign > 0);
    if (!limits_.tighten(box, ray.number, is_floor ? Range{end, kInfinity} : Range{-kInfinity, end})) return false;
  }
  return true;
}

LinearBound ReluSplitter::cut_of(const RayBound::Line& line) const {
  const std::size_t size = apex_.numbers.size();
  double steepest = 0;
  for (const double slope : line.slopes) steepest = std::max(steepest, std::abs(slope));
  const double scale = steepest > 0 ? 1 / steepest : 1;
  LinearBound cut{.slopes = std::vector<double>(size), .most = kInfinity, .kinks = std::vector<double>(size)};
  for (std::size_t r = 0; r < rays_.size(); ++r) {
    const auto& [number, sign, rate, clear, reach] = rays_[r];
    // A number with two rays has its apex at the row's value. For a move of d, a ray has gone (|d| +- d) / 2.
    const bool has_twin =
        (r > 0 && rays_[r - 1].number == number) || (r + 1 < rays_.size() && rays_[r + 1].number == number);
    const double slope = scale * line.slopes[r] * rate;
    cut.slopes[number] += has_twin ? sign * slope / 2 : sign * slope;
    if (has_twin) cut.kinks[number] += slope / 2;
  }
  cut.constant = scale * line.constant - dot(cut.slopes, apex_.numbers) + rounding_of_dot(cut.slopes, apex_.numbers);
  return cut;
}

std::optional<Box> ReluSplitter::split(Box& box, const Point& witness) {
  bound_.aim_at(witness.numbers);
  const std::optional<Phase> phase = bound_.loosest_relu(problem_.needed_margin());
  if (!phase) return std::nullopt;
  Box other = box;
  for (Box* part : {&box, &other}) {
    const auto phases = std::make_shared<Phases>(phases_);
    phases->push_back({phase->layer, phase->wire, part == &box});
    part->set_memo(part_, phases, phases->size() * sizeof(Phase));
  }
  return other;
}

}  // namespace elsewise
