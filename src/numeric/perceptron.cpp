#include "numeric/perceptron.h"

#include <algorithm>
#include <cmath>

namespace elsewise {
namespace {

/// The last layer's weights start at this share of the others'.
constexpr double kLastLayerShare = 0.05;

}  // namespace

Perceptron::Perceptron(std::span<const std::size_t> widths, Random& random) : transposed_(widths.size() - 1) {
  std::size_t first = 0;
  for (std::size_t l = 0; l + 1 < widths.size(); ++l) {
    const bool is_hidden = l + 2 < widths.size();
    auto& layer = layers_.emplace_back(
        DenseLayer<float>{first, widths[l], first + padded(widths[l]), widths[l + 1], is_hidden, {}, {}});
    first = layer.first_output;
    layer.weights.resize(layer.inputs * layer.stride());
    layer.bias.resize(layer.stride());
    // He et al.'s start, which keeps the size of the values from layer to layer.
    const double size = std::sqrt(2 / static_cast<double>(layer.inputs)) * (is_hidden ? 1 : kLastLayerShare);
    for (std::size_t i = 0; i < layer.inputs; ++i) {
      std::generate_n(&layer.weights[i * layer.stride()], layer.outputs,
                      [&] { return static_cast<float>(size * random.bell()); });
    }
    transpose(layer, transposed_[l]);
  }
}

Perceptron::Pass::Pass(const Perceptron& perceptron, std::size_t rows)
    : perceptron_(perceptron),
      rows_(rows),
      stride_(perceptron.layers_.back().first_output + perceptron.layers_.back().stride()),
      values_(rows * stride_),
      slopes_(rows * stride_) {}

std::span<float> Perceptron::Pass::part(AlignedVector<float>& all, std::size_t row, std::size_t stage) const {
  const auto& layers = perceptron_.layers_;
  return std::span(all).subspan(row * stride_ + (stage == 0 ? 0 : layers[stage - 1].first_output),
                                stage == 0 ? layers[0].inputs : layers[stage - 1].outputs);
}

void Perceptron::Pass::run() {
  for (const auto& layer : perceptron_.layers_) forward(layer, Batch<float>{values_.data(), stride_, rows_});
}

void Perceptron::Pass::back(bool to_inputs) {
  for (std::size_t l = last(); l-- > (to_inputs ? 0 : 1);) {
    const auto& layer = perceptron_.layers_[l];
    const std::size_t width = padded(layer.inputs);
    product({&slopes_[layer.first_output], stride_, 1},
            {perceptron_.transposed_[l].data(), width, layer.outputs, width},
            {&slopes_[layer.first_input], stride_, rows_, width});
    if (l > 0) keep_where_positive({&slopes_[layer.first_input], stride_, rows_, width}, &values_[layer.first_input]);
  }
}

void Perceptron::Pass::weight_slopes(std::size_t layer, AlignedVector<float>& slopes) {
  const auto& own = perceptron_.layers_[layer];
  const std::size_t width = own.stride();
  slopes.resize((own.inputs + 1) * width);
  const MatrixView<const float> above{&slopes_[own.first_output], stride_, rows_, width};
  product({&values_[own.first_input], 1, stride_}, above, {slopes.data(), width, own.inputs, width});
  const float one = 1;
  product({&one, 0, 0}, above, {&slopes[own.inputs * width], width, 1, width});
}

Perceptron::Trainer::Trainer(Perceptron& perceptron) : perceptron_(perceptron) {
  for (const auto& layer : perceptron.layers_) {
    optimisers_.emplace_back(layer.weights.size());
    optimisers_.emplace_back(layer.bias.size());
  }
}

void Perceptron::Trainer::step(Pass& pass, float rate) {
  for (std::size_t l = 0; l < perceptron_.layers_.size(); ++l) {
    auto& layer = perceptron_.layers_[l];
    pass.weight_slopes(l, slopes_);
    optimisers_[2 * l].step(layer.weights, slopes_, rate);
    optimisers_[2 * l + 1].step(layer.bias, std::span(slopes_).subspan(layer.weights.size()), rate);
    transpose(layer, perceptron_.transposed_[l]);
  }
}

}  // namespace elsewise
