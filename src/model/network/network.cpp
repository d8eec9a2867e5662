#include "model/network/network.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace elsewise {
namespace {

/// A unit whose greatest possible effect on a score is below this is dropped. float32 loses far more in every sum.
constexpr double kNegligibleEffect = 1e-12;
/// Weights below this become zero, so that no product of two is denormal.
constexpr double kTinyWeight = 1e-19;
/// The size of an input that the bound on effects allows for. Encoded inputs are near 1.
constexpr double kLargestInput = 1e3;

/// Whether each wire is an input or a unit, and no padding.
std::vector<bool> all_wires(const Network<double>& network) {
  std::vector<bool> all(network.wires());
  std::fill_n(all.begin(), network.inputs, true);
  for (const auto& layer : network.layers)
    std::fill_n(all.begin() + static_cast<std::ptrdiff_t>(layer.first_output), layer.outputs, true);
  return all;
}

/// Whether each wire can affect a score: its greatest size times its greatest gain is not negligible. No curve may
/// grow much faster than its input.
std::vector<bool> useful_wires(const Network<double>& network) {
  std::vector<double> size(network.wires());
  std::fill_n(size.begin(), network.inputs, kLargestInput);
  for (const auto& layer : network.layers) {
    const auto sums = std::span(size).subspan(layer.first_output, layer.outputs);
    std::copy_n(layer.bias.begin(), layer.outputs, sums.begin());
    for (std::size_t i = 0; i < layer.inputs; ++i) {
      for (std::size_t o = 0; o < layer.outputs; ++o) {
        sums[o] += std::abs(layer.weight(i, o)) * size[layer.first_input + i];
      }
    }
    for (double& sum : sums) sum = layer.curve == Curve::none ? std::max(sum, 0.0) : kLargestInput + std::abs(sum);
  }
  std::vector<double> gain(network.wires());
  std::fill(gain.begin() + static_cast<std::ptrdiff_t>(network.layers.back().first_output), gain.end(), 1);
  for (std::size_t l = network.layers.size(); l-- > 0;) {
    const auto& layer = network.layers[l];
    if (layer.curve == Curve::normalize) {
      // Each unit also acts through all the others.
      const auto gains = std::span(gain).subspan(layer.first_output, layer.outputs);
      std::ranges::fill(gains, std::accumulate(gains.begin(), gains.end(), 0.0));
    }
    for (std::size_t i = 0; i < layer.inputs; ++i) {
      for (std::size_t o = 0; o < layer.outputs; ++o) {
        gain[layer.first_input + i] += std::abs(layer.weight(i, o)) * gain[layer.first_output + o];
      }
    }
  }
  std::vector<bool> useful(network.wires());
  for (std::size_t wire = 0; wire < useful.size(); ++wire) {
    const std::size_t first_score = network.layers.back().first_output;
    useful[wire] = wire < network.inputs || (wire >= first_score ? wire < first_score + network.outputs()
                                                                 : size[wire] * gain[wire] > kNegligibleEffect);
  }
  return useful;
}

}  // namespace

void Backprop::back_through_curve(const DenseLayer<float>& layer, std::size_t row, float* gradient) {
  const std::span slopes(gradient + layer.first_output, layer.outputs);
  const std::size_t first = row * gradient_.size() + layer.first_output;
  if (layer.curve == Curve::normalize) {
    back_through_normalize({values_.row(row) + layer.first_output, layer.outputs}, curve_slopes_[first], slopes);
  } else if (layer.curve != Curve::none) {
    for (std::size_t o = 0; o < layer.outputs; ++o) slopes[o] *= curve_slopes_[first + o];
  }
}

MatrixView<const float> Backprop::gradients(std::size_t rows, std::span<const double> weights) {
  for (std::size_t l = transposed_.size(); l < network_.layers.size(); ++l)
    transpose(network_.layers[l], transposed_.emplace_back());
  const std::size_t stride = gradient_.size();
  const auto& last = network_.layers.back();
  all_gradients_.assign(rows * stride, 0);
  for (std::size_t row = 0; row < rows; ++row)
    std::ranges::copy(weights.subspan(row * last.outputs, last.outputs),
                      &all_gradients_[row * stride + last.first_output]);
  for (std::size_t l = network_.layers.size(); l-- > 0;) {
    const auto& layer = network_.layers[l];
    const MatrixView<float> above{&all_gradients_[layer.first_output], stride, rows, layer.stride()};
    if (layer.relu) keep_where_positive(above, values_.row(0) + layer.first_output);
    for (std::size_t row = 0; row < rows && layer.curve != Curve::none; ++row)
      back_through_curve(layer, row, &all_gradients_[row * stride]);
    const std::size_t width = padded(layer.inputs);
    add_product({above.first, stride, 1}, {transposed_[l].data(), width, layer.outputs, width},
                {&all_gradients_[layer.first_input], stride, rows, width});
  }
  return {all_gradients_.data(), stride, rows, padded(network_.inputs)};
}

const float* Backprop::gradient(std::size_t row, std::span<const double> weights, std::size_t wires) {
  // A curve can have a slope where its value is zero.
  const std::size_t first_sparse = curve_slopes_.empty() ? wires : gradient_.size();
  std::ranges::fill(gradient_, 0);
  std::ranges::copy(weights, &gradient_[network_.layers.back().first_output]);
  for (std::size_t l = network_.layers.size(); l-- > 0;) {
    const auto& layer = network_.layers[l];
    back_through_curve(layer, row, gradient_.data());
    backward(layer, values_.row(row), gradient_.data(), first_sparse);
  }
  return gradient_.data();
}

Network<double> change_inputs(const Network<double>& network, const std::vector<InputForm>& forms, std::size_t inputs) {
  Network<double> result{inputs, {}};
  const std::size_t old_units = padded(network.inputs);
  const auto moved = [&](std::size_t wire) { return wire - old_units + padded(inputs); };
  for (const auto& old : network.layers) {
    const std::size_t end = old.first_input + old.inputs;
    auto& layer = result.add_layer(old.first_input < old_units ? 0 : moved(old.first_input),
                                   end <= old_units ? inputs : moved(end), old.outputs, old.relu);
    layer.bias = old.bias;
    layer.curve = old.curve;
    const auto add = [&](double* to, double factor, std::size_t input) {
      for (std::size_t o = 0; o < old.outputs; ++o) to[o] += factor * old.weight(input, o);
    };
    const auto row = [&](std::size_t wire) { return &layer.weights[(wire - layer.first_input) * layer.stride()]; };
    for (std::size_t i = 0; i < old.inputs; ++i) {
      const std::size_t wire = old.first_input + i;
      if (wire >= old_units) add(row(moved(wire)), 1, i);
      if (wire >= network.inputs) continue;
      add(layer.bias.data(), forms[wire].constant, i);
      for (const auto& term : forms[wire].terms) add(row(term.wire), term.factor, i);
    }
  }
  return result;
}

Network<float> compact(const Network<double>& network) {
  // Beside an exponential, no weight is too small to matter.
  const bool has_exp = std::ranges::count(network.layers, Curve::exp, &DenseLayer<double>::curve) > 0;
  const std::vector<bool> useful = has_exp ? all_wires(network) : useful_wires(network);
  const auto to_float = [&](double weight) {
    return !has_exp && std::abs(weight) < kTinyWeight ? 0.0F : static_cast<float>(weight);
  };
  const auto kept = [&](std::size_t first, std::size_t count) {
    std::vector<std::size_t> wires;
    for (std::size_t wire = first; wire < first + count; ++wire) {
      if (useful[wire]) wires.push_back(wire);
    }
    return wires;
  };

  Network<float> result{network.inputs, {}};
  std::vector<std::size_t> moved(network.wires());
  for (std::size_t wire = 0; wire < network.inputs; ++wire) moved[wire] = wire;
  for (const auto& old : network.layers) {
    const auto inputs = kept(old.first_input, old.inputs);
    const auto outputs = kept(old.first_output, old.outputs);
    if (outputs.empty()) continue;
    auto& layer = result.add_layer(inputs.empty() ? 0 : moved[inputs.front()],
                                   inputs.empty() ? 0 : moved[inputs.back()] + 1, outputs.size(), old.relu);
    layer.curve = old.curve;
    const auto copy_row = [&](const double* from, float* to) {
      for (const std::size_t wire : outputs) *to++ = to_float(from[wire - old.first_output]);
    };
    copy_row(old.bias.data(), layer.bias.data());
    for (const std::size_t wire : inputs) {
      copy_row(&old.weights[(wire - old.first_input) * old.stride()],
               &layer.weights[(moved[wire] - layer.first_input) * layer.stride()]);
    }
    for (std::size_t o = 0; o < outputs.size(); ++o) moved[outputs[o]] = layer.first_output + o;
  }
  return result;
}

}  // namespace elsewise
