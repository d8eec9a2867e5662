// Functions that exporters spell in several nodes: SiLU, GELU, softplus, kinks, and one probability of a softmax.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "elsewise/error.h"
#include "model/formats/onnx/circuit.h"

namespace elsewise::onnx_import {
namespace {

/// GELU(u) is about u (1 + tanh(kGeluScale (u + kGeluCubic u^3))) / 2.
constexpr double kGeluScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double kGeluCubic = 0.044715;
/// From here on, softplus(x) rounds to x in float32.
constexpr double kSoftplusIsLinear = 15;
/// A probability of n classes takes n - 1 layers to spell out.
constexpr std::size_t kMostClassesSpeltOut = 32;

/// Whether two constants differ by no more than a few roundings to float32.
bool is_same_constant(double a, double b) { return std::abs(a - b) <= 1e-6 * std::abs(b); }

/// The factor that turns `b` into `a`, or NaN.
double ratio_of(const Form& a, const Form& b) { return a.merged().ratio_to(b.merged()); }

Form difference(Form a, const Form& b) {
  a.add(b, -1);
  return a.merged();
}

}  // namespace

Form Circuit::add_fragment(Kind kind, Form argument) {
  fragments_.push_back({std::move(argument), nodes_.size() - 1});
  return add_wires(kind, fragments_.size() - 1, 1).front();
}

const Form* Circuit::fragment_in(const Form& form, Kind kind) const {
  if (form.terms.size() != 1 || wires_[form.terms[0].wire].kind != kind) return nullptr;
  return &fragments_[wires_[form.terms[0].wire].group].argument;
}

Form Circuit::condition(const Form& margin) { return add_fragment(Kind::condition, margin); }

Form Circuit::logarithm(const Form& probability) {
  if (!is_probability(probability)) throw InputError("only the logarithm of a final probability is supported");
  return add_fragment(Kind::logarithm, probability);
}

std::vector<Form> Circuit::activate_fragments(std::span<const Form> sums, Curve curve) {
  std::vector<Form> results;
  if (curve == Curve::exp && uses(sums, Kind::logarithm)) {
    results = without_logarithms({sums.begin(), sums.end()});
    if (uses(results, Kind::logarithm)) return {};
  }
  if (curve != Curve::tanh) return results;
  for (const Form& sum : sums) {
    const auto is_cube = [&](const Form::Term& term) { return wires_[term.wire].kind == Kind::cube; };
    const auto cube = std::ranges::find_if(sum.terms, is_cube);
    if (cube == sum.terms.end()) return {};
    const Form& base = fragments_[wires_[cube->wire].group].argument;
    const double scale = ratio_of(difference(sum, Form{{*cube}}), base) / kGeluScale;
    if (!is_same_constant(cube->factor, kGeluScale * kGeluCubic * scale * scale * scale)) return {};
    results.push_back(add_fragment(Kind::gelu_tanh, base.times(scale)));
  }
  return results;
}

std::vector<Form> Circuit::gate(std::span<const Form> values, std::span<const Form> gates) {
  // s sigmoid(s) = SiLU(s), s erf(s) = sqrt(2) GELU(sqrt(2) s) - s, and s gelu_tanh(s) = 2 GELU(s) - s.
  const bool is_silu = unit_in(gates.front(), Curve::sigmoid) != nullptr;
  const bool is_erf = unit_in(gates.front(), Curve::erf) != nullptr;
  const Curve gating = is_silu ? Curve::sigmoid : Curve::erf;
  const double inner = is_erf ? std::numbers::sqrt2 : 1;
  const double outer = is_silu ? 1 : 2 / inner;
  std::vector<Form> sums;
  std::vector<double> ratios;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Form* sum = is_silu || is_erf ? unit_in(gates[i], gating) : fragment_in(gates[i], Kind::gelu_tanh);
    if (sum == nullptr || std::isnan(ratios.emplace_back(ratio_of(values[i], *sum)))) return {};
    sums.push_back(sum->times(inner));
  }
  const Curve gelu = is_erf ? Curve::gelu : Curve::gelu_by_tanh;
  std::vector<Form> products = activate(std::move(sums), is_silu ? Curve::silu : gelu);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double factor = gates[i].terms[0].factor;
    products[i] = products[i].times(ratios[i] * factor * outer);
    products[i].add(values[i], gates[i].constant - (is_silu ? 0 : factor));
  }
  return products;
}

std::vector<Form> Circuit::product(std::span<const Form> a, std::span<const Form> b) {
  if (a.empty() || b.empty()) throw InputError("the tensor is empty");
  if (auto gated = gate(a, b); !gated.empty()) return gated;
  if (auto gated = gate(b, a); !gated.empty()) return gated;
  std::vector<Form> powers;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const bool is_swapped = fragment_in(a[i], Kind::square) != nullptr;
    const Form& plain = is_swapped ? b[i] : a[i];
    const Form& other = is_swapped ? a[i] : b[i];
    const Form* squared = fragment_in(other, Kind::square);
    const double ratio = ratio_of(plain, squared != nullptr ? *squared : other);
    if (std::isnan(ratio)) throw InputError("only products with constants, SiLU and GELU are supported");
    if (squared == nullptr) {
      powers.push_back(add_fragment(Kind::square, other).times(ratio));
    } else {
      powers.push_back(add_fragment(Kind::cube, *squared).times(ratio * other.terms[0].factor));
      powers.back().add(plain, other.constant);
    }
  }
  return powers;
}

bool Circuit::is_softplus(const Form& margin, const Form& if_positive, const Form& otherwise) const {
  const Form* sum = unit_in(otherwise, Curve::softplus);
  if (sum == nullptr) return false;
  const double slope = ratio_of(margin.times(1, -margin.constant), sum->times(1, -sum->constant));
  const double factor = ratio_of(if_positive.times(1, -otherwise.constant), *sum);
  if (std::isnan(slope) || slope <= 0 || !is_same_constant(factor, otherwise.terms[0].factor)) return false;
  const double threshold = sum->constant - margin.constant / slope;
  if (threshold < kSoftplusIsLinear && !is_same_constant(threshold, kSoftplusIsLinear)) {
    throw InputError(fmt::format("softplus jumps at its threshold of {:.4g}; one of {} or more is supported", threshold,
                                 kSoftplusIsLinear));
  }
  return true;
}

std::vector<Form> Circuit::choose(std::span<const Form> conditions, std::span<const Form> if_true,
                                  std::vector<Form> if_false) {
  // Where the two sides differ by r times the margin, the choice is the false side plus r ReLU(margin).
  std::vector<Form> margins;
  std::vector<std::pair<std::size_t, double>> kinks;
  std::vector<Form> chosen = std::move(if_false);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (conditions[i].terms.empty()) {
      if (conditions[i].constant != 0) chosen[i] = if_true[i];
      continue;
    }
    const Form* margin = conditions[i].lone_wire() ? fragment_in(conditions[i], Kind::condition) : nullptr;
    if (margin == nullptr) throw InputError("the condition must be a comparison");
    if (is_softplus(*margin, if_true[i], chosen[i])) continue;
    if (is_softplus(margin->times(-1), chosen[i], if_true[i])) {
      chosen[i] = if_true[i];
      continue;
    }
    const double ratio = ratio_of(difference(if_true[i], chosen[i]), *margin);
    if (std::isnan(ratio))
      throw InputError("only softplus, or a choice between two lines where they meet, is supported");
    margins.push_back(*margin);
    kinks.emplace_back(i, ratio);
  }
  if (margins.empty()) return chosen;
  const std::vector<Form> units = activate(std::move(margins), Curve::none);
  for (std::size_t k = 0; k < kinks.size(); ++k) chosen[kinks[k].first].add(units[k], kinks[k].second);
  return chosen;
}

void Circuit::spell_out_softmax(std::vector<Form>& forms) {
  if (!uses(forms, Kind::softmax)) return;
  if (logits_.size() > kMostClassesSpeltOut) {
    throw InputError(
        fmt::format("a Softmax of over {} classes must be the model's output as it is", kMostClassesSpeltOut));
  }
  check_sums(logits_);
  // p = sigmoid(own logit - log sum exp(rivals)), and log(exp(a) + exp(b)) = a + softplus(b - a).
  const auto probability = [&](std::size_t own) {
    const std::size_t first = own == 0 ? 1 : 0;
    Form rivals = logits_[first];
    for (std::size_t c = first + 1; c < logits_.size(); ++c) {
      if (c != own) rivals.add(activate({difference(logits_[c], rivals)}, Curve::softplus).front(), 1);
    }
    Form lead = logits_[own];
    lead.add(rivals, -1);
    return activate({lead}, Curve::sigmoid).front();
  };
  for (Form& form : forms) {
    for (Form::Term& term : form.terms) {
      if (wires_[term.wire].kind != Kind::softmax || term.factor == 0) continue;
      if (!spelt_out_.contains(term.wire)) spelt_out_.emplace(term.wire, probability(wires_[term.wire].place));
      term.wire = spelt_out_.at(term.wire).terms.front().wire;
      form.is_squashed = true;
    }
    std::erase_if(form.terms, [&](const Form::Term& term) { return wires_[term.wire].kind == Kind::softmax; });
  }
}

}  // namespace elsewise::onnx_import
