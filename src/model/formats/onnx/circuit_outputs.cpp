// What a graph's outputs mean. A link is the last step from scores to an output: a sigmoid, a softmax or an
// exponential.
#include <algorithm>
#include <cmath>
#include <utility>

#include "elsewise/error.h"
#include "model/formats/onnx/circuit.h"

namespace elsewise::onnx_import {
namespace {

std::vector<Form> all_merged(std::vector<Form> forms) {
  for (Form& form : forms) form = form.merged();
  return forms;
}

/// Whether `two` scores stand for the `one` logit: as its two signs, or as logits that differ by it.
bool stand_for(const std::vector<Form>& two, const std::vector<Form>& one) {
  if (two.size() != 2 || one.size() != 1) return false;
  Form lead = two[1];
  lead.add(two[0], -1);
  return two == std::vector{one[0].times(-1), one[0]} || lead.merged() == one[0].merged();
}

}  // namespace

bool Circuit::is_probability(const Form& form) const {
  // An average's weights are rounded to float32.
  constexpr double kRounding = 1e-6;
  double lowest = form.constant;
  double highest = form.constant;
  for (const Form::Term& term : form.merged().terms) {
    const Kind kind = wires_[term.wire].kind;
    const bool is_vote = kind == Kind::tree_score && declared_ == Scores::probabilities;
    if (kind != Kind::softmax && !is_vote && unit_in(Form{{term}}, Curve::sigmoid) == nullptr) return false;
    (term.factor < 0 ? lowest : highest) += term.factor;
  }
  return std::abs(lowest) < kRounding && std::abs(highest - 1) < kRounding;
}

bool Circuit::are_probabilities(const std::vector<Form>& forms) const {
  if (forms.size() == 2) return forms[0] == forms[1].times(-1, 1) && is_probability(forms[1]);
  return forms.size() > 2 && forms == probabilities_;
}

std::optional<Circuit::Reading> Circuit::read_link(const Form& form) const {
  if (const Form* logit = unit_in(form, Curve::sigmoid)) {
    if (form.lone_wire()) return Reading{{*logit}, Scores::logits};
    if (form.times(-1, 1).lone_wire()) return Reading{{logit->times(-1)}, Scores::logits};
  }
  const Form* exponent = unit_in(form, Curve::exp);
  if (exponent == nullptr || form.constant != 0 || form.terms[0].factor <= 0) return std::nullopt;
  Form logarithm = *exponent;
  logarithm.constant += std::log(form.terms[0].factor);
  return Reading{{logarithm}, Scores::logarithms};
}

Scores Circuit::kind_without_link(const std::vector<Form>& forms) const {
  if (std::ranges::all_of(forms, [&](const Form& form) { return is_probability(form); })) return Scores::probabilities;
  // One class's own score says nothing of how it compares with the others.
  const bool is_one_of_many = declared_ == Scores::logits && forms.size() == 1 &&
                              (compared_.size() != 2 || compared_[0] != compared_[1].times(-1));
  const bool is_altered = declared_ == Scores::probabilities || std::ranges::any_of(forms, &Form::is_squashed);
  return is_one_of_many || is_altered ? Scores::unknown : declared_;
}

Circuit::Reading Circuit::read_scores(const std::vector<Form>& forms) const {
  if (forms.size() == 2 && forms[0] == forms[1].times(-1, 1) && is_probability(forms[1]))
    return read_scores({forms[1]});
  if (forms.size() == 2 && forms[0] == forms[1].times(-1) && declared_ == Scores::logits && !forms[1].is_squashed) {
    return {{forms[1]}, declared_};
  }
  if (forms.size() == 1) {
    if (auto reading = read_link(forms[0].merged())) return *std::move(reading);
  }
  return {forms, kind_without_link(forms)};
}

std::vector<Form> Circuit::without_logarithms(std::vector<Form> forms) const {
  const auto is_logarithm = [&](const Form& form) {
    return form.lone_wire() && fragment_in(form, Kind::logarithm) != nullptr;
  };
  if (!std::ranges::all_of(forms, is_logarithm)) return forms;
  for (Form& form : forms) form = fragments_[wires_[form.terms[0].wire].group].argument;
  return forms;
}

Circuit::Reading Circuit::read_output(const std::vector<Form>& output) {
  std::vector<Form> forms = without_logarithms(output);
  if (forms == probabilities_) return {logits_, Scores::logits};
  spell_out_softmax(forms);
  return read_scores(forms);
}

void Circuit::order_classes(const std::vector<Form>& output) {
  const std::vector<Form> forms = all_merged(without_logarithms(output));
  const std::vector<Form> classes = all_merged(without_logarithms(compared_));
  if (classes_.empty() || forms == classes) return;
  // A single score is the second class's.
  if (forms.size() == 1 && classes.size() == 2 && forms[0] == classes[0]) std::ranges::reverse(classes_);
  if (std::ranges::is_permutation(forms, classes))
    throw InputError("the output has the classes in another order than their names");
}

Circuit::Reading Circuit::read_outputs(std::span<const Tensor* const> outputs) {
  std::vector<Reading> readings;
  const Tensor* scored = nullptr;
  bool has_label = false;
  for (const Tensor* output : outputs) {
    if (uses(output->forms, Kind::label)) {
      if (output->forms.size() != 1 || !is_label(output->forms[0])) {
        throw InputError("arithmetic on the predicted label is not supported");
      }
      has_label = true;
    } else if (!output->is_constant()) {
      readings.push_back(read_output(output->forms));
      scored = output;
    }
  }
  if (scored != nullptr) order_classes(scored->forms);
  if (has_label) readings.push_back(read_output(compared_));
  if (readings.empty()) throw InputError("no output depends on the inputs");

  // Every output must say the same: the scores, the probabilities that they give, or the class that they choose.
  const auto known = std::ranges::find(readings, Scores::logits, &Reading::kind);
  Reading first = known != readings.end() ? *known : readings.front();
  for (const Reading& other : readings) {
    if (other.scores != first.scores && !stand_for(other.scores, first.scores) &&
        !stand_for(first.scores, other.scores)) {
      throw InputError("the outputs are not one set of scores; export the model with only its prediction");
    }
  }
  return first;
}

}  // namespace elsewise::onnx_import
