#include "model/network/convex_bound.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "model/network/slack.h"

namespace elsewise {
namespace {

/// Every unit has a weight from each earlier one, and each lane of a proof keeps them all.
constexpr std::size_t kMostExcessWeights = std::size_t{8} << 20;

std::span<const DenseLayer<float>> hidden_layers(const Network<float>& network) {
  return std::span(network.layers).first(network.layers.size() - 1);
}

}  // namespace

bool ConvexBound::suits(const BoundNetwork& model) {
  const auto hidden = hidden_layers(model.fast());
  std::size_t weights = 0;
  for (const auto& layer : hidden) weights += layer.first_output * layer.stride();
  return !hidden.empty() && model.curves().empty() && !model.fast().has_curves() && weights <= kMostExcessWeights &&
         std::ranges::all_of(hidden, &DenseLayer<float>::relu);
}

ConvexBound::ConvexBound(const BoundNetwork& model, const Space& space)
    : network_(model.fast()),
      usual_error_(model.usual_rounding_error()),
      first_level_(level_wires(space)),
      excesses_{network_.inputs, {}},
      centre_(network_, 1),
      effects_(network_, 1),
      points_(network_, 1) {
  for (const Number& number : space.numbers) {
    origins_.push_back(number.median);
    scales_.push_back(1 / number.range());
  }
  for (const auto& layer : hidden_layers(network_)) excesses_.add_layer(0, layer.first_output, layer.outputs, true);
  for (auto* values : {&is_on_, &terms_, &slopes_, &sums_}) values->resize(network_.wires());
}

void ConvexBound::centre_at(const Point& centre, std::span<const double> extents) {
  float* wires = centre_.row(0);
  set_levels(centre.levels, first_level_, wires);
  std::copy_n(wires, network_.inputs, terms_.begin());
  free_.clear();
  extents_.clear();
  for (std::size_t i = 0; i < scales_.size(); ++i) {
    wires[i] = static_cast<float>((centre.numbers[i] - origins_[i]) * scales_[i]);
    terms_[i] = std::abs(wires[i]);
    if (extents[i] == 0) continue;
    free_.push_back(i);
    terms_[i] += extents_.emplace_back(static_cast<float>(extents[i] * scales_[i]));
  }
  for (std::size_t l = 0; l < excesses_.layers.size(); ++l) {
    const auto& layer = network_.layers[l];
    forward(layer, Batch<float>{wires, network_.wires(), 1, true});
    float* __restrict sums = wires + layer.first_output;
    float* __restrict terms = &terms_[layer.first_output];
    float* __restrict is_on = &is_on_[layer.first_output];
    float* __restrict bias = excesses_.layers[l].bias.data();
    sum_sizes({layer.weights.data(), layer.stride(), layer.inputs, layer.stride()}, &terms_[layer.first_input], terms);
    for (std::size_t o = 0; o < layer.outputs; ++o) {
      is_on[o] = sums[o] > 0 ? 1 : 0;
      // An excess starts earlier by its unit's rounding. So a unit that is clearly off needs no other slack.
      const float size = terms[o] + std::abs(layer.bias[o]);
      const float rounding = kNetworkSlack.range_roundings * std::numeric_limits<float>::epsilon() * size;
      const float may_be_on = sums[o] > -rounding ? 1 : 0;
      bias[o] = rounding - std::max(rounding, std::abs(sums[o]));
      sums[o] *= is_on[o];
      terms[o] = sums[o] + may_be_on * size * kNetworkSlack.carried_share;
    }
  }
  forward(network_.layers.back(), Batch<float>{wires, network_.wires(), 1, true});
  has_weights_.assign(network_.wires(), 0);
  add_weights(free_, 0);
}

void ConvexBound::add_weights(std::span<const std::size_t> wires, std::size_t first_layer) {
  if (wires.empty()) return;
  const std::size_t start = network_.layers[first_layer].first_output;
  effects_.reserve(wires.size());
  for (std::size_t r = 0; r < wires.size(); ++r) {
    std::fill_n(effects_.row(r), start, 0.0F);
    effects_.row(r)[wires[r]] = 1;
    has_weights_[wires[r]] = 1;
  }
  // A move may have either sign, so its weights may too.
  const float least = first_layer == 0 ? std::numeric_limits<float>::lowest() : 0;
  for (std::size_t l = first_layer; l < excesses_.layers.size(); ++l) {
    const auto& layer = network_.layers[l];
    const float* pattern = layer.first_input < start ? nullptr : is_on_.data();
    forward(layer, Batch<float>{effects_.row(0), network_.wires(), wires.size(), true, true, pattern});
    const float* __restrict is_on = &is_on_[layer.first_output];
    const std::size_t width = layer.stride();
    for (std::size_t r = 0; r < wires.size(); ++r) {
      float* __restrict effect = effects_.row(r) + layer.first_output;
      float* __restrict weights = &excesses_.layers[l].weights[wires[r] * width];
      for (std::size_t o = 0; o < width; ++o) {
        const float weight = (1 - 2 * is_on[o]) * effect[o];
        weights[o] = weight < least ? least : weight;
        effect[o] *= is_on[o];
      }
    }
  }
}

void ConvexBound::weigh(std::span<const double> weights) {
  std::ranges::fill(slopes_, 0);
  std::ranges::copy(weights, &slopes_[network_.layers.back().first_output]);
  double cancelled = 0;
  for (std::size_t l = network_.layers.size(); l-- > 0;) {
    const auto& layer = network_.layers[l];
    float* own = &slopes_[layer.first_output];
    float size = 0;
    for (std::size_t o = 0; o < layer.outputs; ++o) {
      sums_[o] = std::max(own[o], 0.0F);
      size += std::abs(own[o]) * terms_[layer.first_output + o];
    }
    cancelled = std::max(cancelled, size / double{kNetworkSlack.carried_share});
    backward(layer, is_on_.data(), slopes_.data(), network_.wires());
    std::copy_n(sums_.begin(), layer.outputs, own);
  }
  double size = 0;
  at_centre_ = 0;
  for (std::size_t o = 0; o < weights.size(); ++o) {
    at_centre_ += weights[o] * score_at_centre(o);
    size += std::abs(weights[o]) * (std::abs(score_at_centre(o)) + std::abs(network_.layers.back().bias[o]));
  }
  for (std::size_t wire = 0; wire < network_.inputs; ++wire) size += std::abs(slopes_[wire]) * terms_[wire];
  at_centre_ += kNetworkSlack.usual_errors * usual_error_ +
                std::numeric_limits<float>::epsilon() *
                    (kNetworkSlack.roundings * size + kNetworkSlack.range_roundings * cancelled);
}

void ConvexBound::begin(std::size_t points) {
  points_.reserve(batch_ = points);
  for (std::size_t p = 0; p < points; ++p) std::fill_n(points_.row(p), padded(network_.inputs), 0.0F);
}

void ConvexBound::sum_excesses(const DenseLayer<float>& layer) {
  sum_sizes({points_.row(0) + layer.first_output, network_.wires(), batch_, layer.stride()}, nullptr, sums_.data());
}

void ConvexBound::run() {
  for (std::size_t l = 0; l < excesses_.layers.size(); ++l) {
    const auto& layer = excesses_.layers[l];
    forward(layer, Batch<float>{points_.row(0), network_.wires(), batch_});
    if (l + 1 == excesses_.layers.size()) break;
    sum_excesses(layer);
    needed_.clear();
    for (std::size_t o = 0; o < layer.outputs; ++o) {
      if (sums_[o] != 0 && has_weights_[layer.first_output + o] == 0) needed_.push_back(layer.first_output + o);
    }
    add_weights(needed_, l + 1);
  }
}

double ConvexBound::at(std::size_t point) {
  const float* wires = points_.row(point);
  const auto sum_over = [&](std::size_t first, std::size_t end) {
    // In a form that the compiler may keep in vectors.
    std::array<float, kPadding> sums{};
    for (; first < end; first += kPadding) {
      for (std::size_t j = 0; j < kPadding; ++j) sums[j] += wires[first + j] * slopes_[first + j];
    }
    return std::accumulate(sums.begin(), sums.end(), 0.0);
  };
  const std::size_t first_unit = padded(network_.inputs);
  const double excess = sum_over(first_unit, network_.layers.back().first_output);
  const double value = at_centre_ + sum_over(0, first_unit) +
                       excess * (1 + kNetworkSlack.roundings * std::numeric_limits<float>::epsilon());
  return std::isnan(value) ? std::numeric_limits<double>::infinity() : value;
}

void ConvexBound::add_looseness(std::span<double> by_number) {
  // A unit's part is shared out by how far each number moves its sum.
  for (const auto& layer : excesses_.layers) {
    sum_excesses(layer);
    for (std::size_t o = 0; o < layer.outputs; ++o) {
      const double part = sums_[o] * slopes_[layer.first_output + o] / static_cast<double>(batch_);
      if (!(part > 0)) continue;
      const auto swing = [&](std::size_t f) { return std::abs(layer.weight(free_[f], o)) * double{extents_[f]}; };
      double all = 0;
      for (std::size_t f = 0; f < free_.size(); ++f) all += swing(f);
      for (std::size_t f = 0; f < free_.size() && all > 0; ++f) by_number[free_[f]] += part * swing(f) / all;
    }
  }
}

}  // namespace elsewise
