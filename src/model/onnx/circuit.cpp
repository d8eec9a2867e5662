#include "model/onnx/circuit.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <set>
#include <utility>

#include "elsewise/error.h"
#include "table/cell.h"
#include "table/limits.h"

namespace elsewise::onnx_import {

Form Circuit::add_source(InputWire source) {
  sources_.push_back(std::move(source));
  return add_wires(Kind::input, sources_.size() - 1, 1).front();
}

std::vector<Form> Circuit::add_wires(Kind kind, std::size_t group, std::size_t count) {
  if (count == 0) throw InputError("the tensor is empty");
  std::vector<Form> forms;
  for (std::size_t i = 0; i < count; ++i) {
    forms.push_back(Form::of(wires_.size()));
    wires_.push_back({kind, group, i});
  }
  return forms;
}

Form Circuit::add_input(const std::string& name, Storage storage) {
  inputs_.push_back({name, storage, {}, false});
  limits::kColumns.check(inputs_.size());
  Form form = add_source({inputs_.size() - 1});
  form.type = storage;
  return form;
}

const InputWire* Circuit::plain_source(const Form& form) const {
  const auto wire = form.lone_wire();
  if (!wire || wires_[*wire].kind != Kind::input) return nullptr;
  const InputWire& source = sources_[wires_[*wire].group];
  return source.level < 0 && source.codes.empty() ? &source : nullptr;
}

InputWire Circuit::set_levels(const Form& input, const std::vector<std::string>& levels, bool are_text,
                              bool takes_unknown) {
  const InputWire* source = plain_source(input);
  if (source == nullptr) throw InputError("only an input column as it is can be encoded");
  limits::kLevels.check(levels.size());
  ModelInput& column = inputs_[source->input];
  if (!column.levels.empty()) throw InputError(fmt::format("\"{}\" is encoded twice", column.name));
  if (levels.empty() || std::set(levels.begin(), levels.end()).size() != levels.size() ||
      are_text != (column.storage == Storage::text)) {
    throw InputError(fmt::format("the levels of \"{}\" are empty, repeated, or of another type", column.name));
  }
  column.levels = levels;
  column.takes_unknown = takes_unknown;
  return *source;
}

std::vector<Form> Circuit::encode(const Form& input, const std::vector<std::string>& levels, bool are_text,
                                  bool takes_unknown) {
  const InputWire source = set_levels(input, levels, are_text, takes_unknown);
  std::vector<Form> forms;
  for (const std::string& level : levels) {
    InputWire wire{source.input, static_cast<int>(forms.size())};
    if (!std::isnan(source.when_missing)) wire.when_missing = level == spell(source.when_missing) ? 1 : 0;
    forms.push_back(add_source(std::move(wire)));
  }
  return forms;
}

Form Circuit::encode_as_codes(const Form& input, const std::vector<std::string>& levels, bool are_text,
                              std::vector<double> codes) {
  InputWire wire = set_levels(input, levels, are_text, true);
  if (!std::isnan(wire.when_missing)) {
    wire.when_missing = codes[std::ranges::find(levels, spell(wire.when_missing)) - levels.begin()];
  }
  wire.codes = std::move(codes);
  return add_source(std::move(wire));
}

Form Circuit::impute(Form form, double value) {
  if (form.terms.empty()) return form;
  const Form::Term term = form.terms.front();
  if (form.terms.size() > 1 || wires_[term.wire].kind != Kind::input) {
    throw InputError("only a column, scaled or as it is, can be imputed");
  }
  InputWire source = sources_[wires_[term.wire].group];
  if (!std::isnan(source.when_missing) || source.level >= 0 || !source.codes.empty()) return form;
  source.when_missing = (value - form.constant) / term.factor;
  form.terms.front().wire = add_source(std::move(source)).terms.front().wire;
  return form;
}

std::vector<Form> Circuit::activate(std::vector<Form> sums, Curve curve) {
  check_sums(sums);
  if (curve == Curve::sigmoid && sums.size() == 2 && sums[0] == sums[1].times(-1)) {
    const Form second = activate({sums[1]}, curve).front();
    return {second.times(-1, 1), second};
  }
  const std::size_t count = sums.size();
  layers_.push_back({std::move(sums), curve});
  return add_wires(Kind::unit, layers_.size() - 1, count);
}

std::vector<Form> Circuit::softmax(std::vector<Form> logits) {
  if (!logits_.empty()) throw InputError("only one Softmax is supported, at the end of the model");
  if (logits.size() < 2) throw InputError("the softmax of a single score is always 1");
  logits_ = std::move(logits);
  return probabilities_ = add_wires(Kind::softmax, 0, logits_.size());
}

std::vector<Form> Circuit::gate(std::span<const Form> a, std::span<const Form> b) {
  const auto layer_of = [&](const Form& form) -> const Layer* {
    if (form.terms.size() != 1 || wires_[form.terms[0].wire].kind != Kind::unit) return nullptr;
    const Layer& layer = layers_[wires_[form.terms[0].wire].group];
    return layer.curve == Curve::sigmoid || layer.curve == Curve::erf ? &layer : nullptr;
  };
  const auto refuse = [] { throw InputError("only products with constants, SiLU and GELU are supported"); };
  if (a.size() != b.size()) refuse();
  if (layer_of(b.front()) == nullptr) std::swap(a, b);
  std::vector<Form> sums;
  std::vector<double> ratios;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const Layer* layer = layer_of(b[i]);
    if (layer == nullptr || layer != layer_of(b.front())) refuse();
    sums.push_back(layer->sums[wires_[b[i].terms[0].wire].place]);
    ratios.push_back(a[i].ratio_to(sums.back()));
    if (std::isnan(ratios.back())) refuse();
  }
  // s sigmoid(s) is SiLU, and s erf(s) = sqrt(2) GELU(sqrt(2) s) - s.
  const bool is_gelu = layer_of(b.front())->curve == Curve::erf;
  const double scale = is_gelu ? std::numbers::sqrt2 : 1;
  for (Form& sum : sums) sum = sum.times(scale);
  std::vector<Form> products = activate(std::move(sums), is_gelu ? Curve::gelu : Curve::silu);
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double factor = b[i].terms[0].factor;
    products[i] = products[i].times(ratios[i] * factor * scale);
    products[i].add(a[i], b[i].constant - (is_gelu ? factor : 0));
  }
  return products;
}

std::vector<Form> Circuit::add_trees(SourceTrees trees, std::span<const Form> features) {
  check_sums(features);
  for (const Form& feature : features) {
    if (!feature.steps || wires_[feature.terms.front().wire].kind != Kind::input) {
      throw InputError("a tree's features must be columns, each perhaps imputed, scaled or encoded");
    }
    const Form tested = feature.type == Storage::integer ? feature.cast(Storage::float32) : feature;
    trees.inputs.push_back(
        {sources_[wires_[feature.terms.front().wire].group], tested.steps.value_or(std::vector<Step>())});
  }
  trees.check();
  const std::size_t outputs = trees.base.size();
  ensembles_.push_back(std::move(trees));
  return add_wires(Kind::tree_score, ensembles_.size() - 1, outputs);
}

Form Circuit::label(std::vector<Form> scores) {
  if (!compared_.empty() || scores.size() < 2) throw InputError("only one choice among the classes is supported");
  compared_ = std::move(scores);
  return add_wires(Kind::label, 0, 1).front();
}

void Circuit::truncate(const Form& form) {
  const auto wire = form.lone_wire();
  const InputWire* source = plain_source(form);
  if (is_label(form) || (wire && source == nullptr && wires_[*wire].kind == Kind::input)) return;
  if (source == nullptr || inputs_[source->input].storage == Storage::text) {
    throw InputError("only a numeric input column as it is can be cast to an integer");
  }
  inputs_[source->input].storage = Storage::integer;
}

void Circuit::narrow(const Form& form) {
  const InputWire* source = plain_source(form);
  if (source != nullptr && inputs_[source->input].storage == Storage::float64) {
    inputs_[source->input].storage = Storage::float32;
  }
}

bool Circuit::is_label(const Form& form) const {
  const auto wire = form.lone_wire();
  return wire && wires_[*wire].kind == Kind::label;
}

bool Circuit::are_probabilities(const std::vector<Form>& forms) const {
  return forms.size() > 1 && read_scores(forms).kind == Scores::logits && read_scores(forms).scores != forms &&
         forms[0] != forms[1].times(-1);
}

void Circuit::name_classes(std::vector<std::string> names) {
  // A classifier may number its classes, and a later node name them.
  if (!classes_.empty() && classes_ != names && classes_ != numbered_classes(names.size())) {
    throw InputError("the graph names its classes in two different ways");
  }
  classes_ = std::move(names);
}

bool Circuit::uses(std::span<const Form> forms, Kind kind) const {
  return std::ranges::any_of(forms, [&](const Form& form) {
    return std::ranges::any_of(form.terms, [&](const Form::Term& term) { return wires_[term.wire].kind == kind; });
  });
}

const Form* Circuit::argument(const Form& form, Curve curve) const {
  const auto wire = form.lone_wire();
  if (!wire || wires_[*wire].kind != Kind::unit || layers_[wires_[*wire].group].curve != curve) return nullptr;
  return &layers_[wires_[*wire].group].sums[wires_[*wire].place];
}

void Circuit::check_sums(std::span<const Form> sums) const {
  if (uses(sums, Kind::softmax) || uses(sums, Kind::label)) {
    throw InputError("Softmax and ArgMax are supported only at the end of the model");
  }
  const auto check = [](double weight) {
    if (!(std::abs(weight) <= std::numeric_limits<float>::max())) throw InputError("a weight is not finite");
  };
  for (const Form& sum : sums) {
    check(sum.constant);
    for (const auto& term : sum.terms) {
      check(term.factor);
      const InputWire* source = plain_source(Form::of(term.wire));
      if (source != nullptr && inputs_[source->input].storage == Storage::text) {
        throw InputError(fmt::format("the text input \"{}\" is used as a number", inputs_[source->input].name));
      }
    }
  }
}

}  // namespace elsewise::onnx_import
