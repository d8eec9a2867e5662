#include "model/network/pieces.h"

#include <algorithm>
#include <cmath>

#include "space/domain/wires.h"

namespace elsewise {
namespace {

/// A unit whose sum has a smaller slope is dead: its sign is noise, and makes no face.
constexpr double kLeastSlope = 1e-7;

}  // namespace

Pieces::Pieces(const Network<double>& network, const Space& space)
    : network_(network), first_level_(level_wires(space)), wires_(network, network.inputs + 1) {
  for (const Number& number : space.numbers) steps_.push_back(number.range());
  steps_.resize(network.inputs, 1);
  piece_.inputs = network.inputs;
  piece_.first_output = padded(network.inputs);
  for (const auto& layer : network.layers) piece_.outputs += layer.outputs;
  piece_.weights.resize(piece_.inputs * piece_.stride());
  piece_.bias.resize(piece_.stride());
}

const std::vector<bool>& Pieces::pattern(const Point& point) {
  double* wires = wires_.row(0);
  std::ranges::copy(point.numbers, wires);
  set_levels(point.levels, first_level_, wires);
  wires_.run(1);
  pattern_.assign(network_.layers.back().first_output, false);
  for (std::size_t wire = padded(network_.inputs); wire < pattern_.size(); ++wire) pattern_[wire] = wires[wire] > 0;
  return pattern_;
}

const DenseLayer<double>& Pieces::piece() {
  // The network with its signs fixed is affine, so differences of its values are its slopes.
  const std::size_t rows = network_.inputs + 1;
  for (std::size_t input = 0; input < network_.inputs; ++input) {
    std::copy_n(wires_.row(0), network_.inputs, wires_.row(input + 1));
    wires_.row(input + 1)[input] += steps_[input];
  }
  std::size_t face = network_.outputs();
  for (const auto& layer : network_.layers) {
    forward(layer, Batch<double>{wires_.row(0), network_.wires(), rows, true});
    filled_ = layer.relu ? face : 0;
    for (std::size_t wire = layer.first_output; wire < layer.first_output + layer.outputs; ++wire) {
      const bool is_off = layer.relu && !pattern_[wire];
      add_output(wire, is_off ? -1 : 1, layer.relu);
      for (std::size_t row = 0; is_off && row < rows; ++row) wires_.row(row)[wire] = 0;
    }
    face += layer.outputs;
  }
  return piece_;
}

void Pieces::add_output(std::size_t wire, double sign, bool is_face) {
  const double value = wires_.row(0)[wire];
  double squares = 0;
  for (std::size_t input = 0; input < network_.inputs; ++input) {
    const double rise = wires_.row(input + 1)[wire] - value;
    squares += rise * rise;
  }
  double scale = sign;
  if (is_face) scale = squares > kLeastSlope * kLeastSlope ? sign / std::sqrt(squares) : 0;
  double constant = scale * value;
  for (std::size_t input = 0; input < network_.inputs; ++input) {
    const double slope = scale * (wires_.row(input + 1)[wire] - value) / steps_[input];
    piece_.weights[input * piece_.stride() + filled_] = slope;
    constant -= slope * wires_.row(0)[input];
  }
  piece_.bias[filled_++] = constant;
}

}  // namespace elsewise
