// Operators that bend each value: activations, clips, and the comparisons that spell them.
#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "elsewise/error.h"
#include "model/formats/onnx/node.h"

namespace elsewise::onnx_import {
namespace {

Tensor activated(const Node& node, const Tensor& sums, Curve curve) {
  return from_forms(sums.shape, node.circuit.activate(sums.all_forms(), curve));
}

template <Curve kCurve>
Tensor activation(const Node& node) {
  return activated(node, node.input(0), kCurve);
}

/// A ReLU, plus `slope` times what it cuts off.
Tensor leaking(const Node& node, const Tensor& slope) {
  const Tensor above = activation<Curve::none>(node);
  return combine(Arithmetic::add, above,
                 combine(Arithmetic::multiply, combine(Arithmetic::subtract, node.input(0), above), slope));
}

Tensor leaky_relu(const Node& node) { return leaking(node, scalar(node.number("alpha", 0.01F))); }
Tensor parametric_relu(const Node& node) { return leaking(node, node.input(1)); }

Tensor absolute(const Node& node) {
  return node.circuit.are_probabilities(node.input(0).forms) ? node.input(0) : leaking(node, scalar(-1));
}

enum class Bound { lower, upper };

/// The larger of two tensors, element by element, or the smaller if the second is an upper bound.
Tensor bounded(const Node& node, Tensor values, Tensor bound, Bound side) {
  if (values.is_constant()) std::swap(values, bound);
  values = broadcast(values, bound.shape);
  const bool is_lower = side == Bound::lower;
  if (values.is_constant()) {
    const std::vector<double> ends = broadcast(bound, values.shape).constants();
    for (std::size_t i = 0; i < ends.size(); ++i) {
      if (is_lower == (values.numbers[i] < ends[i])) values.numbers[i] = ends[i];
    }
    return values;
  }
  // Exporters write infinity, or the last float, for no bound.
  constexpr double kLargest = std::numeric_limits<float>::max();
  const bool are_probabilities =
      std::ranges::all_of(values.forms, [&](const Form& form) { return node.circuit.is_probability(form); });
  const double lowest = are_probabilities ? 0 : -kLargest;
  const double highest = are_probabilities ? 1 : kLargest;
  const auto is_idle = [&](double end) { return is_lower ? end <= lowest : end >= highest; };
  if (bound.is_constant() && std::ranges::all_of(bound.constants(), is_idle)) return values;
  for (double& end : bound.numbers) end = is_lower ? std::max(end, -kLargest) : std::min(end, kLargest);

  const auto excess = [&](const Tensor& a, const Tensor& b) {
    return activated(node, combine(Arithmetic::subtract, a, b), Curve::none);
  };
  if (is_lower) {
    // A value less a far bound would lose its digits.
    const bool is_far = std::ranges::any_of(bound.numbers, [](double end) { return end < -100; });
    return is_far ? combine(Arithmetic::add, values, excess(bound, values))
                  : combine(Arithmetic::add, excess(values, bound), bound);
  }
  values = combine(Arithmetic::subtract, values, excess(values, bound));
  // What is capped at 1 or just below may well be a probability.
  if (std::ranges::any_of(bound.numbers, [](double end) { return end > 0 && end <= 1; })) {
    for (Form& form : values.forms) form.is_squashed = true;
  }
  return values;
}

template <Bound kSide>
Tensor extreme(const Node& node) {
  Tensor result = node.operand(0);
  for (std::size_t i = 1; i < node.inputs.size(); ++i)
    result = bounded(node, std::move(result), node.operand(i), kSide);
  return result;
}

Tensor clip(const Node& node) {
  Tensor clipped = node.input(0);
  if (const Tensor* low = node.input_or_attribute(1, "min")) clipped = bounded(node, clipped, *low, Bound::lower);
  if (const Tensor* high = node.input_or_attribute(2, "max")) clipped = bounded(node, clipped, *high, Bound::upper);
  return clipped;
}

Tensor gelu(const Node& node) {
  const std::string approximate = node.text("approximate", "none");
  if (approximate != "none" && approximate != "tanh") {
    throw InputError(fmt::format(R"("approximate" is "{}", which is not supported)", approximate));
  }
  return activated(node, node.input(0), approximate == "tanh" ? Curve::gelu_by_tanh : Curve::gelu);
}

Tensor elu(const Node& node) {
  if (node.number("alpha", 1) != 1) throw InputError("only an alpha of 1 is supported");
  return activation<Curve::elu>(node);
}

/// Erfc is no operator of ONNX's, but tf2onnx leaves TensorFlow's in the file, as a part of GELU.
Tensor erf_complement(const Node& node) {
  return combine(Arithmetic::subtract, scalar(1), activation<Curve::erf>(node));
}

/// Whether input `kLarger` exceeds the other. Only choices whose sides meet at a tie are read, so ties do not matter.
template <std::size_t kLarger>
Tensor comparison(const Node& node) {
  Tensor margins = combine(Arithmetic::subtract, node.operand(kLarger), node.operand(1 - kLarger));
  if (margins.is_constant()) throw InputError("a comparison of constants is not supported");
  for (Form& form : margins.forms) form = node.circuit.condition(form);
  return margins;
}

Tensor where(const Node& node) {
  const Tensor if_true = node.operand(1);
  const Tensor if_false = node.operand(2);
  const Tensor conditions = broadcast(broadcast(node.input(0), if_true.shape), if_false.shape);
  const Shape& shape = conditions.shape;
  return from_forms(shape, node.circuit.choose(conditions.all_forms(), broadcast(if_true, shape).all_forms(),
                                               broadcast(if_false, shape).all_forms()));
}

}  // namespace

Operators activation_operators() {
  return {
      {"Abs", {absolute}},
      {"Clip", {clip, {"min", "max"}}},
      {"Elu", {elu, {"alpha"}}},
      {"Erf", {activation<Curve::erf>}},
      {"Erfc", {erf_complement}},
      {"Exp", {activation<Curve::exp>}},
      {"Gelu", {gelu, {"approximate"}}},
      {"Greater", {comparison<0>}},
      {"GreaterOrEqual", {comparison<0>}},
      {"LeakyRelu", {leaky_relu, {"alpha"}}},
      {"Less", {comparison<1>}},
      {"LessOrEqual", {comparison<1>}},
      {"Max", {extreme<Bound::lower>}},
      {"Min", {extreme<Bound::upper>}},
      {"PRelu", {parametric_relu}},
      {"Relu", {activation<Curve::none>}},
      {"Sigmoid", {activation<Curve::sigmoid>}},
      {"Softplus", {activation<Curve::softplus>}},
      {"Tanh", {activation<Curve::tanh>}},
      {"Where", {where}},
  };
}

}  // namespace elsewise::onnx_import
