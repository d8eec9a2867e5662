#include "certificate/network_hints.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/band.h"

namespace elsewise::certificate {
namespace {

/// Slopes are written in so many parts of 1.
constexpr int kSlopeParts = 64;
/// A line is raised by this share of the size of its terms, which is far above a checker's bound on its own rounding.
constexpr double kCheckerSlack = 5e-8;

double size_of(const Line& line) {
  double size = std::abs(line.constant);
  for (const double slope : line.slopes) size += std::abs(slope);
  return size;
}

/// Adds the most that an error with this limit can add, which is nothing unless its factor is positive.
void add_limit(Line& line, double factor, const Line& limit) {
  if (factor <= 0) return;
  line.constant += factor * limit.constant;
  if (!limit.slopes.empty()) add_scaled(line.slopes, factor, limit.slopes);
}

}  // namespace

NetworkHints::NetworkHints(const CheckedModel& model)
    : model_(model), network_(model.network()->network()), wires_(network_, 1), aimed_(network_, 1) {
  const Binding& binding = model.binding();
  for (const Map& map : model.network()->maps()) {
    const bool is_level = binding.feature(map) >= binding.space().numbers.size();
    by_level_.push_back(is_level ? binding.by_level(map) : std::vector<double>());
  }
  for (const auto& layer : network_.hidden_layers()) is_lowering_.resize(is_lowering_.size() + layer.outputs);
}

void NetworkHints::add_error(std::size_t wire, Error error) {
  wires_.reserve(2 + rays_->size() + errors_.size());
  std::fill_n(row_of_error(errors_.size()), network_.wires(), 0);
  row_of_error(errors_.size())[wire] = 1;
  errors_.push_back(std::move(error));
}

void NetworkHints::set_input(std::size_t input, const Box& box, const Shift& shift) {
  const Binding& binding = model_.binding();
  const Map& map = model_.network()->maps()[input];
  const std::size_t feature = binding.feature(map);
  const auto shifted = std::ranges::find(shift, feature, &Shift::value_type::first);
  const Range side = shifted != shift.end() ? Range{shifted->second, shifted->second} : box.hull(feature);
  const double at = rays_->apex.at(feature);
  Band band;
  double at_apex = 0;
  if (binding.is_missing(map)) {
    at_apex = binding.when_missing(map);
  } else if (!by_level_[input].empty()) {
    at_apex = by_level_[input][static_cast<std::size_t>(at)];
  } else if (side.low == side.high) {
    at_apex = through(map.steps, as_stored(side.low, binding.storage(map)));
  } else {
    Steps steps = map.steps;
    if (binding.storage(map) == Storage::float32) steps.insert(steps.begin(), Step{Step::Kind::to_float});
    band = elsewise::enclose(steps, side);
    at_apex = band.slope * at + band.offsets.low;
    add_error(input, {.limit = {band.offsets.high - band.offsets.low}, .unit = feature});
  }
  wires_.row(0)[input] = aimed_.row(0)[input] = at_apex;
  for (std::size_t r = 0; r < rays_->size(); ++r) {
    const Rays::Ray& ray = rays_->all[r];
    double& slope = wires_.row(1 + r)[input] = 0;
    if (ray.feature != feature) continue;
    slope = by_level_[input].empty() ? band.slope * (ray.end - at)
                                     : by_level_[input][static_cast<std::size_t>(ray.end)] - at_apex;
    aimed_.row(0)[input] += aim_[r] * slope;
  }
}

void NetworkHints::find_line(std::size_t wire, double sign, Line& line) {
  line.constant = sign * wires_.row(0)[wire];
  line.slopes.resize(rays_->size());
  for (std::size_t r = 0; r < rays_->size(); ++r) line.slopes[r] = sign * wires_.row(1 + r)[wire];
  for (std::size_t e = 0; e < errors_.size(); ++e) add_limit(line, sign * row_of_error(e)[wire], errors_[e].limit);
}

Line NetworkHints::plane(double slope) const {
  const auto error = [&](double upper, double lower) { return std::max({(1 - slope) * upper, slope * lower, 0.0}); };
  Line line{error(upper_.constant, lower_.constant), std::vector<double>(rays_->size())};
  for (std::size_t r = 0; r < rays_->size(); ++r) {
    const double corner = rays_->left / rays_->all[r].rate;
    const double there =
        error(upper_.constant + corner * upper_.slopes[r], lower_.constant + corner * lower_.slopes[r]);
    line.slopes[r] = (there - line.constant) / corner;
  }
  return line;
}

NetworkHints::Relaxation NetworkHints::relax(std::size_t unit, double at_aim) const {
  const double top = upper_.constant + rays_->rise(upper_.slopes, 1);
  const double depth = lower_.constant + rays_->rise(lower_.slopes, 1);
  if (top <= 0 || depth <= 0) return {top <= 0 ? 0 : kSlopeParts, {}};
  const auto level = [&](int parts) {
    const double slope = static_cast<double>(parts) / kSlopeParts;
    return Relaxation{parts, {std::max((1 - slope) * top, slope * depth)}};
  };
  const auto height = [&, z = upper_.at(aim_)](const Relaxation& own) {
    return z * own.slope / kSlopeParts + own.limit.at(aim_);
  };
  const int exact = at_aim > 0 ? kSlopeParts : 0;
  Relaxation best =
      level(is_lowering_[unit] ? exact : static_cast<int>(std::lround(kSlopeParts * top / (top + depth))));
  for (const int parts : {exact, kSlopeParts - exact}) {
    if (!rays_->has_simplex || (is_lowering_[unit] && parts != exact)) break;
    Relaxation other{parts, plane(parts == 0 ? 0 : 1)};
    // The two planes of a unit in the first layer are the same line but for rounding.
    if (height(other) < height(best) - kCheckerSlack * (top + depth)) best = std::move(other);
  }
  return best;
}

void NetworkHints::activate(std::size_t wire, std::size_t unit, std::span<const Phase> phases) {
  find_line(wire, 1, upper_);
  find_line(wire, -1, lower_);
  double& aimed = aimed_.row(0)[wire];
  const auto phase = std::ranges::find(phases, unit, &Phase::unit);
  if (phase != phases.end()) {
    Line& line = phase_lines_.emplace_back(*phase, phase->is_on ? upper_ : lower_).second;
    line.constant += kCheckerSlack * (1 + size_of(line));
  }
  Relaxation chosen = phase != phases.end() ? Relaxation{phase->is_on ? kSlopeParts : 0, {}} : relax(unit, aimed);
  slopes_.push_back(static_cast<char>(2 * chosen.slope + (chosen.limit.slopes.empty() ? 0 : 1)));
  const double slope = static_cast<double>(chosen.slope) / kSlopeParts;
  const bool has_error = chosen.limit.constant > 0 || !chosen.limit.slopes.empty();
  Error error{std::move(chosen.limit), unit, has_error ? std::max(aimed, 0.0) - slope * aimed : 0};
  for (std::size_t r = 0; r < rays_->size() && has_error; ++r)
    error.swings.push_back(std::abs(wires_.row(1 + r)[wire]));
  for (std::size_t row = 0; row <= rays_->size() + errors_.size(); ++row) wires_.row(row)[wire] *= slope;
  aimed = slope * aimed + error.excess;
  if (has_error) add_error(wire, std::move(error));
}

void NetworkHints::enclose(const Rays& rays, const Box& box, const Shift& shift, std::span<const Phase> phases,
                           std::span<const double> aim) {
  rays_ = &rays;
  aim_.assign(aim.begin(), aim.end());
  errors_.clear();
  slopes_.clear();
  phase_lines_.clear();
  wires_.reserve(1 + rays.size());
  for (std::size_t input = 0; input < network_.inputs; ++input) set_input(input, box, shift);
  input_errors_ = errors_.size();
  const std::size_t stride = network_.wires();
  for (const auto& layer : network_.layers) {
    for (double* row : {wires_.row(0), aimed_.row(0)})
      forward(layer, {.wires = row, .stride = stride, .count = 1, .before_relu = true});
    forward(layer, {.wires = wires_.row(0) + stride,
                    .stride = stride,
                    .count = rays.size() + errors_.size(),
                    .before_relu = true,
                    .without_bias = true});
    for (std::size_t o = 0; o < layer.outputs && &layer != &network_.layers.back(); ++o)
      activate(layer.first_output + o, slopes_.size(), phases);
  }
}

Line NetworkHints::upper_line(std::span<const double> weights, double offset) {
  const DenseLayer<double>& last = network_.layers.back();
  const auto weighed = [&](const double* row) { return dot(weights, {row + last.first_output, weights.size()}); };
  Line line{weighed(wires_.row(0)) + offset};
  for (std::size_t r = 0; r < rays_->size(); ++r) line.slopes.push_back(weighed(wires_.row(1 + r)));
  rounding_ = 0;
  for (std::size_t e = 0; e < errors_.size(); ++e) {
    Error& error = errors_[e];
    error.factor = weighed(row_of_error(e));
    if (e >= input_errors_) is_lowering_[error.unit] = error.factor < 0;
    add_limit(line, error.factor, error.limit);
  }
  double size = size_of(line) + std::abs(offset);
  for (std::size_t o = 0; o < weights.size(); ++o) {
    for (std::size_t i = 0; i < last.inputs; ++i)
      size += std::abs(weights[o] * last.weight(i, o) * wires_.row(0)[last.first_input + i]);
  }
  rounding_ = kCheckerSlack * size;
  line.constant += rounding_;
  return line;
}

std::optional<std::size_t> NetworkHints::loosest_unit() const {
  std::optional<std::size_t> loosest;
  double most = rounding_;
  for (const Error& error : std::span(errors_).subspan(input_errors_)) {
    const double gap = error.factor * ((error.factor > 0 ? error.limit.at(aim_) : 0) - error.excess);
    if (gap > most) std::tie(most, loosest) = std::pair(gap, error.unit);
  }
  return loosest;
}

std::vector<double> NetworkHints::looseness() const {
  std::vector<double> by_feature(rays_->scope.domain().features());
  for (std::size_t e = 0; e < errors_.size(); ++e) {
    const Error& error = errors_[e];
    const double rise = error.limit.slopes.empty() ? 0 : rays_->rise(error.limit.slopes, 1);
    const double size = std::abs(error.factor) * (error.limit.constant + rise);
    if (e < input_errors_) by_feature[error.unit] += size;
    const double swing = std::accumulate(error.swings.begin(), error.swings.end(), 0.0);
    for (std::size_t r = 0; r < error.swings.size() && swing > 0; ++r)
      by_feature[rays_->all[r].feature] += size * error.swings[r] / swing;
  }
  return by_feature;
}

}  // namespace elsewise::certificate
