#include "model/onnx/circuit.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include "elsewise/error.h"
#include "model/network_model.h"

namespace elsewise::onnx_import {
namespace {

/// Appends a layer that computes `sums`; `places` has each wire's place in the network.
const DenseLayer<double>& add_layer(Network<double>& network, std::span<const Form> sums,
                                    std::span<const std::size_t> places, bool relu) {
  std::size_t first = network.wires();
  std::size_t end = 0;
  for (const Form& sum : sums) {
    for (const auto& term : sum.terms) {
      first = std::min(first, places[term.wire]);
      end = std::max(end, places[term.wire] + 1);
    }
  }
  auto& layer = network.add_layer(std::min(first, end), end, sums.size(), relu);
  for (std::size_t o = 0; o < sums.size(); ++o) {
    layer.bias[o] = sums[o].constant;
    for (const auto& term : sums[o].terms) {
      layer.weights[(places[term.wire] - layer.first_input) * layer.stride() + o] += term.factor;
    }
  }
  return layer;
}

}  // namespace

Form Circuit::add_input(const std::string& name, Storage storage) {
  wires_.push_back({Kind::value, inputs_.size()});
  inputs_.push_back({name, storage, {}, false});
  return Form::of(wires_.size() - 1);
}

std::vector<Form> Circuit::encode(const Form& input, const std::vector<std::string>& levels, bool are_text,
                                  bool takes_unknown) {
  const auto wire = input.lone_wire();
  if (!wire || wires_[*wire].kind != Kind::value) throw InputError("only an input column as it is can be encoded");
  const std::size_t index = wires_[*wire].input;
  ModelInput& column = inputs_[index];
  if (!column.levels.empty()) throw InputError(fmt::format("\"{}\" is encoded twice", column.name));
  if (levels.empty() || std::set(levels.begin(), levels.end()).size() != levels.size() ||
      are_text != (column.storage == Storage::text)) {
    throw InputError(fmt::format("the levels of \"{}\" are empty, repeated, or of another type", column.name));
  }
  column.levels = levels;
  column.takes_unknown = takes_unknown;
  std::vector<Form> forms;
  for (std::size_t level = 0; level < levels.size(); ++level) {
    forms.push_back(Form::of(wires_.size()));
    wires_.push_back({Kind::level, index, static_cast<int>(level)});
  }
  return forms;
}

std::vector<Form> Circuit::add_wires(Kind kind, std::size_t count) {
  if (count == 0) throw InputError("the tensor is empty");
  std::vector<Form> forms;
  for (std::size_t i = 0; i < count; ++i) {
    forms.push_back(Form::of(wires_.size()));
    wires_.push_back({kind});
  }
  return forms;
}

std::vector<Form> Circuit::relu(std::vector<Form> sums) {
  check_layer(sums);
  return add_wires(Kind::unit, layers_.emplace_back(std::move(sums)).size());
}

std::vector<Form> Circuit::probabilities(std::vector<Form> logits) {
  if (!logits_.empty()) throw InputError("only one Sigmoid or Softmax is supported, at the end of the network");
  logits_ = std::move(logits);
  return probabilities_ = add_wires(Kind::probability, logits_.size());
}

Form Circuit::label(std::vector<Form> scores) {
  if (!compared_.empty() || scores.size() < 2) throw InputError("only one ArgMax, over the classes, is supported");
  compared_ = std::move(scores);
  return add_wires(Kind::label, 1).front();
}

void Circuit::truncate(const Form& form) {
  const auto wire = form.lone_wire();
  const Kind kind = wire ? wires_[*wire].kind : Kind::unit;
  if (kind == Kind::level || kind == Kind::label) return;
  if (kind != Kind::value || inputs_[wires_[*wire].input].storage == Storage::text) {
    throw InputError("only a numeric input column as it is can be cast to an integer");
  }
  inputs_[wires_[*wire].input].storage = Storage::integer;
}

void Circuit::narrow(const Form& form) {
  const auto wire = form.lone_wire();
  if (!wire || wires_[*wire].kind != Kind::value) return;
  Storage& storage = inputs_[wires_[*wire].input].storage;
  if (storage == Storage::float64) storage = Storage::float32;
}

bool Circuit::is_label(const Form& form) const {
  const auto wire = form.lone_wire();
  return wire && wires_[*wire].kind == Kind::label;
}

void Circuit::name_classes(std::vector<std::string> names) {
  if (!classes_.empty() && classes_ != names) throw InputError("the graph names its classes in two different ways");
  classes_ = std::move(names);
}

bool Circuit::uses(std::span<const Form> forms, Kind kind) const {
  return std::ranges::any_of(forms, [&](const Form& form) {
    return std::ranges::any_of(form.terms, [&](const Form::Term& term) { return wires_[term.wire].kind == kind; });
  });
}

void Circuit::check_layer(std::span<const Form> sums) const {
  if (uses(sums, Kind::probability) || uses(sums, Kind::label)) {
    throw InputError("Sigmoid, Softmax and ArgMax are supported only at the end of the network");
  }
  const auto check = [](double weight) {
    if (!(std::abs(weight) <= std::numeric_limits<float>::max())) throw InputError("a weight is not finite");
  };
  for (const Form& sum : sums) {
    check(sum.constant);
    for (const auto& term : sum.terms) {
      check(term.factor);
      const Wire& wire = wires_[term.wire];
      if (wire.kind == Kind::value && inputs_[wire.input].storage == Storage::text) {
        throw InputError(fmt::format("the text input \"{}\" is used as a number", inputs_[wire.input].name));
      }
    }
  }
}

std::vector<Form> Circuit::logits_of(std::span<const Tensor* const> outputs) const {
  std::vector<std::vector<Form>> scores;
  for (const Tensor* output : outputs) {
    const bool labels = uses(output->forms, Kind::label);
    if (labels && (output->forms.size() != 1 || !is_label(output->forms[0]))) {
      throw InputError("arithmetic on the predicted label is not supported");
    }
    if (!output->is_constant()) scores.push_back(labels ? compared_ : output->forms);
  }
  if (scores.empty()) throw InputError("no output depends on the inputs");

  // Every output must say the same: the logits, or the probabilities that they give.
  const bool has_probabilities =
      std::ranges::any_of(scores, [&](const auto& forms) { return uses(forms, Kind::probability); });
  std::vector<Form> logits = has_probabilities ? logits_ : scores.front();
  std::vector<Form> both_classes;
  if (has_probabilities && logits.size() == 1) {
    both_classes = {Form{{}, 1}, probabilities_[0]};
    both_classes[0].add(probabilities_[0], -1);
  }
  for (const auto& forms : scores) {
    if (forms == logits || (has_probabilities && (forms == probabilities_ || forms == both_classes))) continue;
    throw InputError(
        "the outputs are not one set of class scores; Sigmoid and Softmax are supported only at the end of the "
        "network");
  }
  return logits;
}

std::shared_ptr<const Model> Circuit::finish(std::span<const Tensor* const> outputs, bool is_matrix) {
  const std::vector<Form> logits = logits_of(outputs);
  check_layer(logits);
  const std::size_t class_count = std::max<std::size_t>(2, logits.size());
  if (classes_.empty()) {
    for (std::size_t i = 0; i < class_count; ++i) classes_.push_back(std::to_string(i));
  }
  if (classes_.size() != class_count) {
    throw InputError(fmt::format("{} classes are named, but {} are scored", classes_.size(), class_count));
  }

  std::vector<InputWire> input_wires;
  std::vector<std::size_t> places(wires_.size());
  std::vector<std::size_t> units;
  for (std::size_t w = 0; w < wires_.size(); ++w) {
    if (wires_[w].kind == Kind::unit) units.push_back(w);
    if (wires_[w].kind != Kind::value && wires_[w].kind != Kind::level) continue;
    places[w] = input_wires.size();
    input_wires.push_back({wires_[w].input, wires_[w].level});
  }
  Network<double> network{input_wires.size(), {}};
  auto unit = units.begin();
  for (const auto& sums : layers_) {
    const std::size_t first = add_layer(network, sums, places, true).first_output;
    for (std::size_t o = 0; o < sums.size(); ++o) places[*unit++] = first + o;
  }
  add_layer(network, logits, places, false);
  return std::make_shared<NetworkModel>(Signature{std::move(inputs_), is_matrix}, std::move(classes_),
                                        std::move(input_wires), std::move(network));
}

}  // namespace elsewise::onnx_import
