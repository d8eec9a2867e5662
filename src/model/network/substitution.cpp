#include "model/network/substitution.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "numeric/norm.h"
#include "numeric/vectors.h"

namespace elsewise {
namespace {

/// Soundness needs these.
struct SubstitutionSlack {
  /// The slack for each layer, as a share of the size of its terms. It is generous, since these bounds are never tight.
  double layer_slack = 64 * std::numeric_limits<float>::epsilon();
};
constexpr SubstitutionSlack kSubstitutionSlack;

struct SubstitutionTuning {
  /// Rounds that tune the slopes for a sum of the scores.
  int score_tunings = 20;
  /// Steps towards a multiplier. Any multiplier gives a true bound.
  int multiplier_steps = 5;
  /// The largest eigenvalue of an n by n matrix is overestimated by at most the 2^`squarings`-th root of n.
  int squarings = 7;
  /// With more free numbers, those squarings cost more than they gain.
  std::size_t most_sides_to_square = 100;
};
constexpr SubstitutionTuning kSubstitution;

/// A sum that the compiler may keep in vectors. `count` is padded.
float padded_sum(const float* values, std::size_t count) {
  std::array<float, kPadding> sums{};
  for (std::size_t first = 0; first < count; first += kPadding) {
    for (std::size_t j = 0; j < kPadding; ++j) sums[j] += values[first + j];
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0F);
}

/// At least the largest singular value: a root of the trace of a high power of the rows' products.
double spectral_bound(const std::vector<std::vector<double>>& rows) {
  auto matrix = rows;
  double bound = 1;
  for (int round = 1; round <= kSubstitution.squarings + 1; ++round) {
    std::vector<std::vector<double>> square(rows.size());
    double trace = 0;
    for (const auto& row : matrix) trace += dot(row, row);
    if (trace == 0) return 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (const auto& other : matrix) square[i].push_back(dot(matrix[i], other) / trace);
    }
    matrix = std::move(square);
    bound *= std::pow(trace, std::exp2(-round));
  }
  return bound;
}

}  // namespace

Substitution::Substitution(const Network<float>& network, Units units)
    : network_(network), units_(units), stride_(2 * network.wires()), constants_(kRows), best_(kRows) {
  for (const auto& layer : network.layers) {
    auto& back = transposed_.emplace_back(
        DenseLayer<float>{layer.first_output, layer.outputs, network.wires(), layer.inputs, false, {}, {}});
    transpose(layer, back.weights);
  }
  for (auto* rows : {&seeds_, &gradients_, &pulls_, &lower_slopes_, &probes_}) rows->resize(kRows * stride_);
  first_sums_.resize(stride_);
  products_.resize(stride_);
}

void Substitution::begin(InputSet inputs, int tunings, StopToken stop) {
  tunings_ = tunings;
  stop_ = std::move(stop);
  inputs_ = std::move(inputs);
  first_open_.clear();
  for (std::size_t row = 0; row < kRows; ++row) std::ranges::copy(inputs_.centre, row_of(probes_, row));
}

void Substitution::measure_first_layer() {
  const auto& layer = network_.layers.front();
  if (!inputs_.has_ball || (inputs_.is_euclidean && inputs_.sides.size() > kSubstitution.most_sides_to_square)) return;
  std::ranges::copy(inputs_.centre, first_sums_.begin());
  forward(layer, Batch<float>{first_sums_.data(), stride_, 1, true});
  for (std::size_t wire = layer.first_output; wire < layer.first_output + layer.outputs; ++wire) {
    if (units_.low[wire] < 0 && units_.high[wire] > 0) first_open_.push_back(wire);
  }
  std::vector<std::vector<double>> moves;
  first_radius_ = 0;
  for (const InputSet::Side& side : inputs_.sides) {
    auto& move = moves.emplace_back();
    for (const std::size_t wire : first_open_) {
      const bool is_read = side.wire >= layer.first_input && side.wire < layer.first_input + layer.inputs;
      move.push_back(is_read ? side.reach * layer.weight(side.wire - layer.first_input, wire - layer.first_output) : 0);
    }
    first_radius_ = std::max(first_radius_, std::sqrt(dot(move, move)));
  }
  if (inputs_.is_euclidean) first_radius_ = spectral_bound(moves);
  first_radius_ *= 1 + kSubstitutionSlack.layer_slack;
}

void Substitution::tighten(std::size_t layer, float* low, float* high) {
  const auto& own = network_.layers[layer];
  std::vector<std::size_t> open;
  for (std::size_t wire = own.first_output; wire < own.first_output + own.outputs; ++wire) {
    if (low[wire] < 0 && high[wire] > 0) open.push_back(wire);
  }
  for (std::size_t first = 0; first < open.size() && !stop_.must_stop(); first += kRows / 2) {
    const auto wires = std::span(open).subspan(first, std::min(kRows / 2, open.size() - first));
    for (std::size_t row = 0; row < 2 * wires.size(); ++row) {
      std::fill_n(row_of(seeds_, row), own.stride(), 0.0F);
      row_of(seeds_, row)[wires[row / 2] - own.first_output] = row % 2 == 0 ? 1 : -1;
    }
    bound_rows(layer, 2 * wires.size(), layer == 0 ? 0 : tunings_);
    for (std::size_t i = 0; i < wires.size(); ++i) {
      high[wires[i]] = std::min(high[wires[i]], static_cast<float>(best_[2 * i]));
      low[wires[i]] = std::max(low[wires[i]], static_cast<float>(-best_[2 * i + 1]));
    }
  }
  if (layer == 0 && tunings_ > 1) measure_first_layer();
}

double Substitution::most(std::span<const double> weights) {
  std::fill_n(seeds_.begin(), network_.layers.back().stride(), 0.0F);
  std::ranges::copy(weights, seeds_.begin());
  bound_rows(network_.layers.size() - 1, 1, kSubstitution.score_tunings);
  return best_.front();
}

void Substitution::bound_rows(std::size_t layer, std::size_t rows, int tunings) {
  const std::size_t end = network_.layers[layer].first_output;
  for (std::size_t row = 0; row < rows; ++row) {
    best_[row] = kInfinity;
    std::transform(units_.chord, units_.chord + end, row_of(lower_slopes_, row),
                   [](float chord) { return chord > 0.5F ? 1.0F : 0.0F; });
  }
  for (int step = 0; step <= tunings; ++step) {
    if (step > 0) tune_slopes(layer, rows, 1.0F / static_cast<float>(step + 1));
    pass_back(layer, rows);
    for (std::size_t row = 0; row < rows; ++row) best_[row] = std::min(best_[row], maximise(row));
  }
}

void Substitution::pass_back(std::size_t layer, std::size_t rows) {
  const auto& top = network_.layers[layer];
  for (std::size_t row = 0; row < rows; ++row) {
    std::fill_n(row_of(gradients_, row), top.first_output, 0.0F);
    const float* seed = row_of(seeds_, row);
    std::copy_n(seed, top.stride(), row_of(gradients_, row) + top.first_output);
    constants_[row] = 0;
    for (std::size_t o = 0; o < top.outputs; ++o) {
      if (seed[o] != 0)
        constants_[row] +=
            double{seed[o]} * top.bias[o] + kSubstitutionSlack.layer_slack * std::abs(seed[o] * top.bias[o]);
    }
  }
  for (std::size_t l = layer + 1; l-- > 0;) {
    const auto& below = network_.layers[l];
    for (std::size_t row = 0; row < rows && l < layer; ++row) {
      relax(below, row);
      if (l == 0 && !first_open_.empty()) curve_first_layer(row);
    }
    forward(transposed_[l], Batch<float>{gradients_.data(), stride_, rows, true, true});
    for (std::size_t row = 0; row < rows; ++row) {
      float* __restrict to = row_of(gradients_, row) + below.first_input;
      const float* __restrict from = row_of(gradients_, row) + network_.wires();
      for (std::size_t i = 0; i < below.inputs; ++i) to[i] += from[i];
    }
  }
}

void Substitution::relax(const DenseLayer<float>& layer, std::size_t row) {
  const std::size_t first = layer.first_output;
  const std::size_t width = layer.stride();
  float* __restrict gradient = row_of(gradients_, row) + first;
  float* __restrict products = products_.data();
  const float* __restrict pulls = row_of(pulls_, row) + first;
  const float* __restrict lower = row_of(lower_slopes_, row) + first;
  const float* __restrict chord = units_.chord + first;
  std::copy_n(gradient, width, row_of(pulls_, row) + first);
  for (std::size_t o = 0; o < width; ++o) {
    const float rising = (pulls[o] + std::abs(pulls[o])) / 2;
    gradient[o] = rising * chord[o] + (pulls[o] - rising) * lower[o];
    products[o] = rising * chord[o];
  }
  const float* __restrict low = units_.low + first;
  const float* __restrict terms = units_.terms + first;
  const float* __restrict bias = layer.bias.data();
  for (std::size_t o = 0; o < width; ++o) {
    products[o] = products[o] * (std::abs(low[o]) - low[o]) / 2 + gradient[o] * bias[o] +
                  static_cast<float>(kSubstitutionSlack.layer_slack) * std::abs(pulls[o]) * terms[o];
  }
  constants_[row] += padded_sum(products, width);
}

void Substitution::curve_first_layer(std::size_t row) {
  // The chords allow every open unit to be at its worst at once, which a ball does not. For any t > 0 and slope g,
  //   relu(z + d) <= g d + d^2 / 4t + max(t g^2, z + t (1 - g)^2),
  // and with each t in proportion to the unit's pull, the squares add up to at most the radius squared.
  const float* pulls = row_of(pulls_, row);
  const double squared_radius = first_radius_ * first_radius_;
  double ratio = kInfinity;
  for (int step = 0; step < kSubstitution.multiplier_steps; ++step) {
    double sums = squared_radius;
    double squares = 0;
    for (const std::size_t wire : first_open_) {
      const double counts = pulls[wire] * ratio > std::abs(first_sums_[wire]) ? 1 : 0;
      sums += counts * first_sums_[wire] * first_sums_[wire];
      squares += counts * pulls[wire] * pulls[wire];
    }
    if (squares == 0) return;
    ratio = std::sqrt(sums / squares);
  }
  const auto slope_of = [&](std::size_t wire) {
    return std::clamp(0.5 + first_sums_[wire] / (2 * pulls[wire] * ratio), 0.0, 1.0);
  };

  // The curves replace the chords if they are lower at the centre.
  const auto& layer = network_.layers.front();
  double rise = squared_radius / (4 * ratio);
  for (const std::size_t wire : first_open_) {
    if (pulls[wire] <= 0) continue;
    const double t = pulls[wire] * ratio;
    const double g = slope_of(wire);
    const double z = first_sums_[wire];
    rise +=
        pulls[wire] * (std::max(t * g * g, z + t * (1 - g) * (1 - g)) - units_.chord[wire] * (z - units_.low[wire]));
  }
  if (!(rise < 0)) return;
  constants_[row] += rise;
  for (const std::size_t wire : first_open_) {
    if (pulls[wire] <= 0) continue;
    float& gradient = row_of(gradients_, row)[wire];
    const double old = std::exchange(gradient, static_cast<float>(pulls[wire] * slope_of(wire)));
    constants_[row] += (gradient - old) * (layer.bias[wire - layer.first_output] - first_sums_[wire]);
  }
}

double Substitution::maximise(std::size_t row) {
  const float* gradient = row_of(gradients_, row);
  const auto& sides = inputs_.sides;
  double value = constants_[row];
  for (std::size_t wire = 0; wire < inputs_.centre.size(); ++wire) {
    value += double{gradient[wire]} * inputs_.centre[wire] +
             kSubstitutionSlack.layer_slack * std::abs(gradient[wire]) * units_.terms[wire];
  }
  gains_.clear();
  for (const InputSet::Side& side : sides) gains_.push_back(gradient[side.wire] * side.reach);
  const auto end_of = [&](std::size_t i) { return gains_[i] > 0 ? sides[i].high : sides[i].low; };

  // The ball enters with a multiplier: the most of gains . u + multiplier * (1 - the power sum of u), over the box.
  const Norm norm = inputs_.is_euclidean ? Norm::two : Norm::one;
  const auto place = [&](std::size_t i, double multiplier) {
    if (norm == Norm::one || multiplier == 0) return std::abs(gains_[i]) > multiplier ? end_of(i) : 0;
    return std::clamp(gains_[i] / (2 * multiplier), sides[i].low, sides[i].high);
  };
  const auto used = [&](double multiplier) {
    double sum = 0;
    for (std::size_t i = 0; i < sides.size(); ++i) sum = accumulate(norm, sum, std::abs(place(i, multiplier)));
    return sum;
  };
  double multiplier = 0;
  if (inputs_.has_ball && used(0) > 1 && norm == Norm::two) {
    multiplier = std::sqrt(dot(gains_, gains_)) / 2;
    for (int step = 0; step < kSubstitution.multiplier_steps; ++step) multiplier *= std::sqrt(used(multiplier));
  } else if (inputs_.has_ball && used(0) > 1) {
    multiplier = kInfinity;
    for (const double gain : gains_) {
      if (std::abs(gain) < multiplier && used(std::abs(gain)) <= 1) multiplier = std::abs(gain);
    }
  }
  double spare = 1 - used(multiplier);
  value += multiplier * spare;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    double u = place(i, multiplier);
    value += gains_[i] * u;
    if (norm == Norm::one && std::abs(gains_[i]) == multiplier) u = std::copysign(std::exchange(spare, 0), gains_[i]);
    row_of(probes_, row)[sides[i].wire] = static_cast<float>(inputs_.centre[sides[i].wire] + sides[i].reach * u);
  }
  if (!std::isfinite(value)) return kInfinity;
  return value;
}

void Substitution::tune_slopes(std::size_t layer, std::size_t rows, float step) {
  // Run each relaxed network where its bound is largest. A lower line is best when it is tight there.
  for (const auto& below : std::span(network_.layers).first(layer)) {
    forward(below, Batch<float>{probes_.data(), stride_, rows, true});
    const std::size_t first = below.first_output;
    const float* __restrict low = units_.low + first;
    const float* __restrict chord = units_.chord + first;
    for (std::size_t row = 0; row < rows; ++row) {
      float* __restrict sums = row_of(probes_, row) + first;
      float* __restrict lower = row_of(lower_slopes_, row) + first;
      const float* __restrict pulls = row_of(pulls_, row) + first;
      for (std::size_t o = 0; o < below.stride(); ++o) {
        const float is_upper = pulls[o] > 0 ? 1 : 0;
        const float is_open = chord[o] * (1 - chord[o]) > 0 ? 1 : 0;
        const float is_on = sums[o] > 0 ? 1 : 0;
        const float above = chord[o] * (sums[o] + (std::abs(low[o]) - low[o]) / 2);
        sums[o] = is_upper * above + (1 - is_upper) * lower[o] * sums[o];
        lower[o] += step * is_open * (1 - is_upper) * (is_on - lower[o]);
      }
    }
  }
}

}  // namespace elsewise
