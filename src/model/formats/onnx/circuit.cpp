#include "model/formats/onnx/circuit.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include "elsewise/error.h"
#include "table/cell.h"
#include "table/limits.h"

namespace elsewise::onnx_import {

Form Circuit::add_source(Map source) {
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

const Map* Circuit::plain_source(const Form& form) const {
  const auto wire = form.lone_wire();
  if (!wire || wires_[*wire].kind != Kind::input) return nullptr;
  const Map& source = sources_[wires_[*wire].group];
  return source.has_codes() ? nullptr : &source;
}

Map Circuit::set_levels(const Form& input, const std::vector<std::string>& levels, bool are_text, bool takes_unknown) {
  const Map* source = plain_source(input);
  if (source == nullptr) throw InputError("only an input column as it is can be encoded");
  limits::kLevels.check(levels.size());
  ModelInput& column = inputs_[source->input];
  if (!column.levels.empty()) throw InputError(fmt::format("\"{}\" is encoded twice", column.name));
  if (levels.empty() || std::set(levels.begin(), levels.end()).size() != levels.size() ||
      are_text != (column.storage == Storage::text)) {
    throw InputError(fmt::format("the levels of \"{}\" are empty, repeated, or of another type", column.name));
  }
  column.levels = levels;
  // A cell says 0.1 where a float32 key says 0.100000001490116.
  for (std::string& level : column.levels) {
    const double key = parse_number(level).value_or(0);
    if (column.storage == Storage::float32 && key != std::trunc(key))
      level = fmt::format("{}", static_cast<float>(key));
  }
  column.takes_unknown = takes_unknown;
  column.casts_cells = true;
  return *source;
}

std::vector<Form> Circuit::encode(const Form& input, const std::vector<std::string>& levels, bool are_text,
                                  bool takes_unknown) {
  const Map source = set_levels(input, levels, are_text, takes_unknown);
  std::vector<Form> forms;
  for (const std::string& level : levels) {
    Map wire{source.input, static_cast<int>(forms.size())};
    if (!std::isnan(source.when_missing)) wire.when_missing = level == spell(source.when_missing) ? 1 : 0;
    forms.push_back(add_source(std::move(wire)));
  }
  return forms;
}

Form Circuit::encode_as_codes(const Form& input, const std::vector<std::string>& levels, bool are_text,
                              std::vector<double> codes) {
  Map wire = set_levels(input, levels, are_text, true);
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
  Map source = sources_[wires_[term.wire].group];
  const double filling = (value - form.constant) / term.factor;
  if (source.codes.empty()) {
    if (!std::isnan(source.when_missing) || source.level >= 0) return form;
    source.when_missing = filling;
  }
  std::ranges::replace_if(
      source.codes, [](double code) { return std::isnan(code); }, filling);
  form.terms.front().wire = add_source(std::move(source)).terms.front().wire;
  return form;
}

std::vector<Form> Circuit::activate(std::vector<Form> sums, Curve curve) {
  if (auto completed = activate_fragments(sums, curve); !completed.empty()) return completed;
  spell_out_softmax(sums);
  check_sums(sums);
  if (curve == Curve::sigmoid && sums.size() == 2 && sums[0] == sums[1].times(-1)) {
    const Form second = activate({sums[1]}, curve).front();
    return {second.times(-1, 1), second};
  }
  std::vector<Form> units = add_wires(Kind::unit, layers_.size(), sums.size());
  const bool squashes = curve == Curve::sigmoid || curve == Curve::tanh || curve == Curve::erf || curve == Curve::exp ||
                        curve == Curve::softplus;
  for (std::size_t i = 0; i < units.size(); ++i) units[i].is_squashed = squashes || sums[i].is_squashed;
  layers_.push_back({std::move(sums), curve});
  return units;
}

std::vector<Form> Circuit::softmax(std::vector<Form> logits) {
  if (!logits_.empty()) throw InputError("only one Softmax is supported, at the end of the model");
  if (logits.size() < 2) throw InputError("the softmax of a single score is always 1");
  logits_ = std::move(logits);
  probabilities_ = add_wires(Kind::softmax, 0, logits_.size());
  if (probabilities_.size() == 2) probabilities_[0] = probabilities_[1].times(-1, 1);
  return probabilities_;
}

std::vector<Form> Circuit::add_trees(SourceTrees trees, std::span<const Form> features) {
  check_sums(features);
  for (const Form& feature : features) {
    if (!feature.steps || wires_[feature.terms.front().wire].kind != Kind::input) {
      throw InputError("a tree's features must be columns, each perhaps imputed, scaled or encoded");
    }
    const Form tested = feature.type == Storage::integer ? feature.cast(Storage::float32) : feature;
    trees.inputs.push_back(sources_[wires_[feature.terms.front().wire].group]);
    trees.inputs.back().steps = tested.steps.value_or(Steps());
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

Form Circuit::truncate(const Form& form) {
  if (is_label(form)) return form;
  const auto wire = form.lone_wire();
  const Map* plain = plain_source(form);
  if (!wire || wires_[*wire].kind != Kind::input ||
      (plain != nullptr && inputs_[plain->input].storage == Storage::text)) {
    throw InputError("only a numeric input column as it is can be cast to an integer");
  }
  if (plain != nullptr) inputs_[plain->input].storage = Storage::integer;
  Map source = sources_[wires_[*wire].group];
  const auto has_fraction = [](double value) { return std::abs(value - std::trunc(value)) > 0; };
  if (!has_fraction(source.when_missing) && std::ranges::none_of(source.codes, has_fraction)) return form;
  source.when_missing = std::trunc(source.when_missing);
  for (double& code : source.codes) code = std::trunc(code);
  return add_source(std::move(source));
}

void Circuit::narrow(const Form& form) {
  const Map* source = plain_source(form);
  if (source != nullptr && inputs_[source->input].storage == Storage::float64) {
    inputs_[source->input].storage = Storage::float32;
  }
}

bool Circuit::is_label(const Form& form) const {
  const auto wire = form.lone_wire();
  return wire && wires_[*wire].kind == Kind::label;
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

const Form* Circuit::unit_in(const Form& form, Curve curve) const {
  if (form.terms.size() != 1) return nullptr;
  const Wire& wire = wires_[form.terms[0].wire];
  return wire.kind == Kind::unit && layers_[wire.group].curve == curve ? &layers_[wire.group].sums[wire.place]
                                                                       : nullptr;
}

void Circuit::check_sums(std::span<const Form> sums) const {
  if (uses(sums, Kind::softmax) || uses(sums, Kind::label) || uses(sums, Kind::logarithm)) {
    throw InputError("Softmax, LogSoftmax, Log and ArgMax are supported only at the end of the model");
  }
  if (uses(sums, Kind::condition)) throw InputError("a comparison is supported only as the condition of Where");
  const auto check = [](double weight) {
    if (!fits_float(weight)) throw InputError("a weight is not finite");
  };
  for (const Form& sum : sums) {
    check(sum.constant);
    for (const auto& term : sum.terms) {
      check(term.factor);
      const Wire& wire = wires_[term.wire];
      if (wire.kind == Kind::square || wire.kind == Kind::cube || wire.kind == Kind::gelu_tanh) {
        throw InputError(fmt::format("{}: only products with constants, SiLU and GELU are supported",
                                     nodes_[fragments_[wire.group].node]));
      }
      const Map* source = plain_source(Form::of(term.wire));
      if (source != nullptr && inputs_[source->input].storage == Storage::text) {
        throw InputError(fmt::format("the text input \"{}\" is used as a number", inputs_[source->input].name));
      }
    }
  }
}

}  // namespace elsewise::onnx_import
