// From a finished Circuit to a Model: the network or the trees behind its scores.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "elsewise/error.h"
#include "model/formats/onnx/circuit.h"
#include "model/network/network_part.h"
#include "table/limits.h"

namespace elsewise::onnx_import {
namespace {

/// Appends a layer that computes `sums`; `places` has each wire's place in the network.
DenseLayer<double>& add_layer(Network<double>& network, std::span<const Form> sums, std::span<const std::size_t> places,
                              bool relu) {
  std::size_t first = network.wires();
  std::size_t end = 0;
  for (const Form& sum : sums) {
    for (const auto& term : sum.terms) {
      first = std::min(first, places[term.wire]);
      end = std::max(end, places[term.wire] + 1);
    }
  }
  // A layer is stored densely over all the wires between its first and last inputs.
  std::size_t weights = (end - std::min(first, end)) * sums.size();
  for (const auto& earlier : network.layers) weights += earlier.weights.size();
  limits::kGraphWeights.check(weights);
  auto& layer = network.add_layer(std::min(first, end), end, sums.size(), relu);
  for (std::size_t o = 0; o < sums.size(); ++o) {
    layer.bias[o] = sums[o].constant;
    for (const auto& term : sums[o].terms) {
      layer.weights[(places[term.wire] - layer.first_input) * layer.stride() + o] += term.factor;
    }
  }
  return layer;
}

/// Appends `more`, whose output k adds factors[k][o] times its value to output o.
void merge(SourceTrees& all, SourceTrees more, const std::vector<std::vector<double>>& factors) {
  const std::size_t first = all.nodes.size();
  for (const std::size_t root : more.roots) all.roots.push_back(first + root);
  for (SourceTrees::Node& node : more.nodes) {
    node.input += all.inputs.size();
    node.left += first;
    node.right += first;
    for (const auto& vote : std::exchange(node.votes, {})) {
      for (std::size_t o = 0; o < all.base.size(); ++o) {
        if (factors[vote.output][o] != 0) node.votes.push_back({o, factors[vote.output][o] * vote.value});
      }
    }
    all.nodes.push_back(std::move(node));
  }
  for (std::size_t k = 0; k < more.base.size(); ++k) {
    for (std::size_t o = 0; o < all.base.size(); ++o) all.base[o] += factors[k][o] * more.base[k];
  }
  all.inputs.insert(all.inputs.end(), more.inputs.begin(), more.inputs.end());
}

}  // namespace

std::shared_ptr<Model> Circuit::make_network(Outline outline, const std::vector<Form>& scores) const {
  // Only what the scores depend on is kept: a final sigmoid is not.
  std::vector<bool> is_used(wires_.size());
  std::vector<bool> is_needed(layers_.size());
  const auto use = [&](std::span<const Form> forms) {
    if (uses(forms, Kind::tree_score)) {
      throw InputError(
          "only a sigmoid or a softmax of all scores may follow trees; export the model without the later steps");
    }
    for (const Form& form : forms) {
      for (const auto& term : form.terms) {
        is_used[term.wire] = true;
        if (wires_[term.wire].kind == Kind::unit) is_needed[wires_[term.wire].group] = true;
      }
    }
  };
  use(scores);
  for (std::size_t l = layers_.size(); l-- > 0;) {
    if (is_needed[l]) use(layers_[l].sums);
  }

  std::vector<Map> sources;
  std::vector<std::size_t> places(wires_.size());
  for (ModelInput& input : outline.signature.inputs) input.takes_missing = true;
  for (std::size_t w = 0; w < wires_.size(); ++w) {
    if (wires_[w].kind != Kind::input || !is_used[w]) continue;
    places[w] = sources.size();
    const Map& source = sources.emplace_back(sources_[wires_[w].group]);
    if (std::isnan(source.when_missing)) outline.signature.inputs[source.input].takes_missing = false;
    if (!source.codes.empty() && std::isnan(source.codes.back()))
      outline.signature.inputs[source.input].takes_unknown = false;
  }
  Network<double> network{sources.size(), {}};
  for (std::size_t w = 0; w < wires_.size(); ++w) {
    const auto [kind, group, place] = wires_[w];
    if (kind != Kind::unit || !is_needed[group]) continue;
    const Layer& layer = layers_[group];
    if (place == 0) add_layer(network, layer.sums, places, layer.curve == Curve::none).curve = layer.curve;
    places[w] = network.layers.back().first_output + place;
  }
  add_layer(network, scores, places, false);
  return std::make_shared<Model>(std::move(outline),
                                 std::make_shared<NetworkPart>(std::move(sources), std::move(network)));
}

std::shared_ptr<Model> Circuit::make_trees(Outline outline, const std::vector<Form>& scores) {
  if (uses(scores, Kind::input) || uses(scores, Kind::unit))
    throw InputError("a sum of trees and other models is not supported");
  SourceTrees all;
  for (const Form& score : scores) all.base.push_back(score.constant);
  for (std::size_t e = 0; e < ensembles_.size(); ++e) {
    std::vector factors(ensembles_[e].base.size(), std::vector<double>(scores.size()));
    for (std::size_t o = 0; o < scores.size(); ++o) {
      for (const auto& term : scores[o].terms) {
        if (wires_[term.wire].group == e) factors[wires_[term.wire].place][o] += term.factor;
      }
    }
    merge(all, std::move(ensembles_[e]), factors);
  }
  // Only a float can be NaN, and an encoder does not pass one on.
  auto& inputs = outline.signature.inputs;
  for (ModelInput& input : inputs) input.takes_missing = true;
  for (const Map& map : all.inputs) {
    const ModelInput& input = inputs[map.input];
    const bool is_float = input.storage == Storage::float32 || input.storage == Storage::float64;
    if (std::isnan(map.when_missing) && (!is_float || !input.levels.empty())) inputs[map.input].takes_missing = false;
  }
  const auto is_imputed = [](const Map& map) { return !std::isnan(map.when_missing); };
  if (std::ranges::none_of(all.nodes, &SourceTrees::Node::missing_goes_left) &&
      std::ranges::none_of(all.inputs, is_imputed)) {
    outline.missing_caveat =
        "the file sends every missing value to the false branch, which the model that it was exported from may not do";
  }
  return tree_model(std::move(outline), std::move(all));
}

std::shared_ptr<Model> Circuit::finish(std::span<const Tensor* const> outputs, bool is_matrix) {
  const auto [scores, kind] = read_outputs(outputs);
  check_sums(scores);
  const std::vector<std::string> numbered = numbered_classes(scores.size());
  if (classes_.empty()) classes_ = numbered;
  if (classes_.size() != numbered.size()) {
    throw InputError(fmt::format("{} classes are named, but {} are scored", classes_.size(), numbered.size()));
  }
  Outline outline{{inputs_, is_matrix}, std::move(classes_), kind};
  return uses(scores, Kind::tree_score) ? make_trees(std::move(outline), scores)
                                        : make_network(std::move(outline), scores);
}

}  // namespace elsewise::onnx_import
