#include "model/formats/file/source_network.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "numeric/vectors.h"
#include "table/limits.h"

namespace elsewise::model_file {
namespace {

using Layer = SourceNetwork::Layer;

/// The same layer after each value has moved to its new place. The places rise.
Layer with_values_at(const Layer& old, std::span<const std::size_t> places, std::size_t& all_weights) {
  if (old.rows() == 0) return {0, {}, old.bias, old.curve};
  places = places.subspan(old.first, old.rows());
  const std::size_t rows = places.back() + 1 - places.front();
  limits::kGraphWeights.check(all_weights += (rows + kPadding) * padded(old.units()));
  Layer layer{places.front(), std::vector<double>(rows * old.units()), old.bias, old.curve};
  for (std::size_t k = 0; k < places.size(); ++k)
    std::ranges::copy(old.row(k), &layer.weights[(places[k] - layer.first) * old.units()]);
  return layer;
}

/// Appends the `count` places from `next` on, which it moves past them.
void take_places(std::vector<std::size_t>& places, std::size_t& next, std::size_t count) {
  for (std::size_t k = 0; k < count; ++k) places.push_back(next++);
}

}  // namespace

void SourceNetwork::combine_outputs(std::span<const LinearForm> forms) {
  const Layer old = std::move(layers.back());
  limits::kGraphWeights.check(old.rows() * forms.size());
  Layer& last = layers.back() = {old.first, {}, {}};
  for (const LinearForm& form : forms) last.bias.push_back(dot(form.weights, old.bias) + form.offset);
  for (std::size_t k = 0; k < old.rows(); ++k) {
    for (const LinearForm& form : forms) last.weights.push_back(dot(form.weights, old.row(k)));
  }
}

SourceNetwork side_by_side(std::vector<SourceNetwork> networks) {
  if (networks.size() == 1) return std::move(networks.front());
  SourceNetwork all;
  std::vector<std::vector<std::size_t>> places(networks.size());
  std::size_t values = 0;
  for (std::size_t n = 0; n < networks.size(); ++n) {
    take_places(places[n], values, networks[n].inputs.size());
    all.inputs.insert(all.inputs.end(), networks[n].inputs.begin(), networks[n].inputs.end());
  }
  Layer last;
  std::size_t all_weights = 0;
  for (std::size_t n = 0; n < networks.size(); ++n) {
    const std::vector<Layer>& layers = networks[n].layers;
    for (const Layer& layer : std::span(layers).first(layers.size() - 1)) {
      all.layers.push_back(with_values_at(layer, places[n], all_weights));
      take_places(places[n], values, layer.units());
    }
    last.bias.insert(last.bias.end(), layers.back().bias.begin(), layers.back().bias.end());
  }
  limits::kGraphWeights.check(values * last.units());
  last.weights.resize(values * last.units());
  for (std::size_t n = 0, output = 0; n < networks.size(); output += networks[n++].outputs()) {
    const Layer& own = networks[n].layers.back();
    for (std::size_t k = 0; k < own.rows(); ++k)
      std::ranges::copy(own.row(k), &last.weights[places[n][own.first + k] * last.units() + output]);
  }
  all.layers.push_back(std::move(last));
  return all;
}

SourceNetwork source_of(const NetworkPart& part) {
  SourceNetwork source{{part.maps().begin(), part.maps().end()}, {}};
  std::vector<std::size_t> wires(source.inputs.size());  // By value.
  std::iota(wires.begin(), wires.end(), 0);
  for (const DenseLayer<double>& dense : part.network().layers) {
    const auto first = std::ranges::lower_bound(wires, dense.first_input);
    Layer layer{static_cast<std::size_t>(first - wires.begin()),
                {},
                {dense.bias.data(), dense.bias.data() + dense.outputs},
                dense.curve};
    for (auto wire = first; wire != wires.end() && *wire < dense.first_input + dense.inputs; ++wire) {
      for (std::size_t o = 0; o < dense.outputs; ++o)
        layer.weights.push_back(dense.weight(*wire - dense.first_input, o));
    }
    source.layers.push_back(std::move(layer));
    std::size_t next = dense.first_output;
    take_places(wires, next, dense.outputs);
  }
  return source;
}

std::shared_ptr<const NetworkPart> part_of(SourceNetwork source) {
  Network<double> network{source.inputs.size(), {}};
  std::vector<std::size_t> wires(network.inputs);  // By value.
  std::iota(wires.begin(), wires.end(), 0);
  std::size_t all_weights = 0;
  for (const Layer& own : source.layers) {
    const Layer layer = with_values_at(own, wires, all_weights);
    const bool has_relu = layer.curve == Curve::none && &own != &source.layers.back();
    DenseLayer<double>& dense = network.add_layer(layer.first, layer.first + layer.rows(), layer.units(), has_relu);
    dense.curve = layer.curve;
    std::ranges::copy(layer.bias, dense.bias.begin());
    for (std::size_t k = 0; k < layer.rows(); ++k)
      std::ranges::copy(layer.row(k), &dense.weights[(layer.first + k - dense.first_input) * dense.stride()]);
    std::size_t next = dense.first_output;
    take_places(wires, next, layer.units());
  }
  return std::make_shared<NetworkPart>(std::move(source.inputs), std::move(network));
}

}  // namespace elsewise::model_file
