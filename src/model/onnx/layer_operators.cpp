// The operators that networks are made of.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "elsewise/error.h"
#include "model/onnx/node.h"

namespace elsewise::onnx_import {
namespace {

void require_class_axis(const Tensor& scores, std::int64_t axis) {
  if (std::cmp_not_equal(scores.shape[scores.axis(axis)], scores.size())) {
    throw InputError("only the axis of the classes is supported");
  }
}

template <Arithmetic kOperation>
Tensor arithmetic(const Node& node) {
  return combine(kOperation, node.input(0), node.input(1));
}

Tensor matmul(const Node& node) { return multiply(node.input(0), node.input(1), false); }

Tensor gemm(const Node& node) {
  if (node.integer("transA", 0) != 0) throw InputError("transA is not supported");
  Tensor product = multiply(node.input(0), node.input(1), node.integer("transB", 0) != 0);
  product = combine(Arithmetic::multiply, product, scalar(node.number("alpha", 1)));
  if (!node.has_input(2)) return product;
  return combine(Arithmetic::add, product,
                 combine(Arithmetic::multiply, node.input(2), scalar(node.number("beta", 1))));
}

Tensor argmax(const Node& node) {
  const Tensor& scores = node.input(0);
  require_class_axis(scores, node.integer("axis", 0));
  const std::size_t rank = scores.shape.size() - (node.integer("keepdims", 1) != 0 ? 0 : 1);
  return from_forms(Shape(rank, 1), {node.circuit.label(scores.all_forms())});
}

Tensor product(const Node& node) {
  const Tensor& a = node.input(0);
  const Tensor& b = node.input(1);
  if (a.is_constant() || b.is_constant()) return combine(Arithmetic::multiply, a, b);
  return from_forms(a.shape, node.circuit.gate(a.forms, b.forms));
}

Tensor negate(const Node& node) { return combine(Arithmetic::multiply, node.input(0), scalar(-1)); }

Tensor sum_inputs(const Node& node) {
  Tensor total = node.input(0);
  for (std::size_t i = 1; i < node.inputs.size(); ++i) total = combine(Arithmetic::add, total, node.input(i));
  return total;
}

Tensor reduce_sum(const Node& node) {
  const Tensor& row = node.input(0);
  if (!node.has_input(1) && !node.has("axes")) throw InputError("a sum over the rows of a batch is not supported");
  for (const std::int64_t axis : (node.has_input(1) ? node.input(1) : node.attribute("axes")).integers()) {
    require_class_axis(row, axis);
  }
  Form total;
  for (const Form& form : row.all_forms()) total.add(form, 1);
  return from_forms(Shape(row.shape.size() - (node.integer("keepdims", 1) != 0 ? 0 : 1), 1), {total});
}

Tensor normalise_batch(const Node& node) {
  if (node.integer("training_mode", 0) != 0) throw InputError("the model was exported in training mode");
  const Tensor& values = node.input(0);
  require_class_axis(values, 1);
  Tensor spread = node.input(4);
  for (double& variance : spread.numbers) variance = std::sqrt(variance + node.number("epsilon", 1e-5));
  const Tensor centred = combine(Arithmetic::subtract, reshape(values, {-1}), node.input(3));
  const Tensor scaled = combine(Arithmetic::multiply, centred, combine(Arithmetic::divide, node.input(1), spread));
  return reshape(combine(Arithmetic::add, scaled, node.input(2)), values.shape);
}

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

Tensor clip(const Node& node) {
  const auto excess = [&](const Tensor& a, const Tensor& b) {
    return activated(node, combine(Arithmetic::subtract, a, b), Curve::none);
  };
  Tensor clipped = node.input(0);
  if (node.has_input(1) || node.has("min")) {
    const Tensor& low = node.has_input(1) ? node.input(1) : node.attribute("min");
    // Exporters write the lowest float for no bound, and a value less a far bound would lose its digits.
    const bool is_far = std::ranges::any_of(low.numbers, [](double end) { return end < -100; });
    clipped = is_far ? combine(Arithmetic::add, clipped, excess(low, clipped))
                     : combine(Arithmetic::add, excess(clipped, low), low);
  }
  if (!node.has_input(2) && !node.has("max")) return clipped;
  return combine(Arithmetic::subtract, clipped,
                 excess(clipped, node.has_input(2) ? node.input(2) : node.attribute("max")));
}

Tensor gelu(const Node& node) {
  return activated(node, node.input(0), node.text("approximate", "none") == "tanh" ? Curve::gelu_by_tanh : Curve::gelu);
}

Tensor elu(const Node& node) {
  if (node.number("alpha", 1) != 1) throw InputError("only an alpha of 1 is supported");
  return activation<Curve::elu>(node);
}

/// LogSoftmax too: it is allowed only at the end, where it stands for the same probabilities.
Tensor softmax(const Node& node) {
  constexpr std::int64_t kDefaultBecameLastAxis = 13;
  require_class_axis(node.input(0), node.integer("axis", node.opset < kDefaultBecameLastAxis ? 1 : -1));
  return from_forms(node.input(0).shape, node.circuit.softmax(node.input(0).all_forms()));
}

}  // namespace

Operators layer_operators() {
  return {
      {"Abs", absolute},
      {"Add", arithmetic<Arithmetic::add>},
      {"ArgMax", argmax},
      {"BatchNormalization", normalise_batch},
      {"Clip", clip},
      {"Div", arithmetic<Arithmetic::divide>},
      {"Elu", elu},
      {"Erf", activation<Curve::erf>},
      {"Exp", activation<Curve::exp>},
      {"Gelu", gelu},
      {"Gemm", gemm},
      {"LeakyRelu", leaky_relu},
      {"LogSoftmax", softmax},
      {"MatMul", matmul},
      {"Mul", product},
      {"Neg", negate},
      {"PRelu", parametric_relu},
      {"ReduceSum", reduce_sum},
      {"Relu", activation<Curve::none>},
      {"Sigmoid", activation<Curve::sigmoid>},
      {"Softmax", softmax},
      {"Softplus", activation<Curve::softplus>},
      {"Sub", arithmetic<Arithmetic::subtract>},
      {"Sum", sum_inputs},
      {"Tanh", activation<Curve::tanh>},
  };
}

}  // namespace elsewise::onnx_import
