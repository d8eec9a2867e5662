// Arithmetic, the affine layers of a network, and the softmax at its end.

#include <algorithm>
#include <cmath>
#include <utility>

#include "elsewise/error.h"
#include "model/formats/onnx/node.h"

namespace elsewise::onnx_import {
namespace {

void require_class_axis(const Tensor& scores, std::int64_t axis) {
  if (std::cmp_not_equal(scores.shape[scores.axis(axis)], scores.size())) {
    throw InputError("only the axis of the classes is supported");
  }
}

template <Arithmetic kOperation>
Tensor arithmetic(const Node& node) {
  return combine(kOperation, node.operand(0), node.operand(1));
}

Tensor matmul(const Node& node) { return multiply(node.input(0), node.input(1), false); }

Tensor gemm(const Node& node) {
  if (node.integer("transA", 0) != 0) throw InputError("\"transA\" is not supported");
  Tensor product = multiply(node.input(0), node.input(1), node.integer("transB", 0) != 0);
  product = combine(Arithmetic::multiply, product, scalar(node.number("alpha", 1)));
  if (!node.has_input(2)) return product;
  return combine(Arithmetic::add, product,
                 combine(Arithmetic::multiply, node.operand(2), scalar(node.number("beta", 1))));
}

Tensor argmax(const Node& node) {
  const Tensor& scores = node.input(0);
  require_class_axis(scores, node.integer("axis", 0));
  const std::size_t rank = scores.shape.size() - (node.integer("keepdims", 1) != 0 ? 0 : 1);
  return from_forms(Shape(rank, 1), {node.circuit.label(scores.all_forms())});
}

Tensor product(const Node& node) {
  const Tensor a = node.operand(0);
  const Tensor b = node.operand(1);
  if (a.is_constant() || b.is_constant()) return combine(Arithmetic::multiply, a, b);
  const Tensor full = broadcast(a, b.shape);
  return from_forms(full.shape, node.circuit.product(full.forms, broadcast(b, a.shape).forms));
}

Tensor power(const Node& node) {
  const auto& exponents = node.input(1).constants();
  if (exponents.size() != 1) throw InputError("only a single exponent is supported");
  Tensor tensor = broadcast(node.input(0), node.input(1).shape);
  for (double& value : tensor.numbers) {
    value = std::pow(value, exponents[0]);
    if (tensor.type == Storage::integer) value = std::trunc(value);
  }
  if (tensor.is_constant() || exponents[0] == 1) return tensor;
  if (exponents[0] != 2 && exponents[0] != 3) throw InputError("only the powers that spell GELU are supported");
  const std::vector<Form> squares = node.circuit.product(tensor.forms, tensor.forms);
  return from_forms(tensor.shape, exponents[0] == 2 ? squares : node.circuit.product(tensor.forms, squares));
}

Tensor square_root(const Node& node) {
  if (!node.input(0).is_constant()) throw InputError("only the square root of a constant is supported");
  Tensor tensor = node.input(0);
  for (double& value : tensor.numbers) value = std::sqrt(value);
  return tensor;
}

Tensor reciprocal(const Node& node) { return combine(Arithmetic::divide, scalar(1), node.input(0)); }

Tensor negate(const Node& node) { return combine(Arithmetic::multiply, node.input(0), scalar(-1)); }

Tensor sum_inputs(const Node& node) {
  Tensor total = node.operand(0);
  for (std::size_t i = 1; i < node.inputs.size(); ++i) total = combine(Arithmetic::add, total, node.operand(i));
  return total;
}

Tensor reduce_sum(const Node& node) {
  const Tensor& row = node.input(0);
  const Tensor* axes = node.input_or_attribute(1, "axes");
  if (axes == nullptr || axes->size() == 0) {
    if (node.integer("noop_with_empty_axes", 0) != 0) return row;
    throw InputError("a sum over the rows of a batch is not supported");
  }
  if (axes->size() > 1) throw InputError("only the axis of the classes is supported");
  require_class_axis(row, axes->integers().front());
  Form total;
  for (const Form& form : row.all_forms()) {
    total.add(form, 1);
    total.type = form.type;
  }
  return from_forms(Shape(row.shape.size() - (node.integer("keepdims", 1) != 0 ? 0 : 1), 1), {total});
}

Tensor reduce_mean(const Node& node) {
  const Tensor total = reduce_sum(node);
  Tensor terms = scalar(static_cast<double>(node.input(0).size()) / static_cast<double>(total.size()));
  terms.type = total.is_constant() ? total.type : total.forms.front().type;
  return combine(Arithmetic::divide, total, terms);
}

Tensor normalise_batch(const Node& node) {
  // Each of these has been the mark of training in some opset.
  constexpr std::int64_t kIsTestWasRemoved = 7;
  if (node.integer("training_mode", 0) != 0 || !node.later_outputs.empty() ||
      node.integer("is_test", node.opset < kIsTestWasRemoved ? 0 : 1) == 0) {
    throw InputError("the model was exported in training mode");
  }
  const Tensor& values = node.input(0);
  require_class_axis(values, 1);
  Tensor spread = node.input(4);
  for (double& variance : spread.numbers) variance = std::sqrt(variance + node.number("epsilon", 1e-5));
  const Tensor centred = combine(Arithmetic::subtract, reshape(values, {-1}), node.input(3));
  const Tensor scaled = combine(Arithmetic::multiply, centred, combine(Arithmetic::divide, node.input(1), spread));
  return reshape(combine(Arithmetic::add, scaled, node.input(2)), values.shape);
}

/// Each group of n values x, less their mean if `kCentres`, becomes x / sqrt(epsilon + |x|^2 / n). That is
/// sqrt(n) times the normalisation of x / sqrt(n * epsilon).
template <bool kCentres>
Tensor normalise_layer(const Node& node) {
  const Tensor& values = node.input(0);
  const std::size_t axis = values.axis(node.integer("axis", -1));
  const double epsilon = node.number("epsilon", 1e-5F);
  if (axis == 0) throw InputError("a normalisation over the rows of a batch is not supported");
  if (!(epsilon > 0)) throw InputError("\"epsilon\" must be positive");
  const std::size_t width = count(std::span(values.shape).subspan(axis));
  const auto n = static_cast<double>(width);
  std::vector<Form> results;
  for (std::size_t first = 0; first < values.size(); first += width) {
    Form mean;
    for (std::size_t i = 0; kCentres && i < width; ++i) mean.add(values.form(first + i), 1 / n);
    mean = mean.merged();
    std::vector<Form> sums = room_for({static_cast<std::int64_t>(width)}, mean.weight());
    for (std::size_t i = 0; i < width; ++i) {
      Form centred = values.form(first + i);
      centred.add(mean, -1);
      sums.push_back(centred.merged().times(1 / std::sqrt(n * epsilon)));
    }
    for (const Form& unit : node.circuit.activate(std::move(sums), Curve::normalize))
      results.push_back(unit.times(std::sqrt(n)));
  }
  const Tensor scaled = combine(Arithmetic::multiply, from_forms(values.shape, std::move(results)), node.operand(1));
  return node.has_input(2) ? combine(Arithmetic::add, scaled, node.operand(2)) : scaled;
}

Tensor softmax(const Node& node) {
  // Before opset 13, the axes from `axis` on are taken as one.
  constexpr std::int64_t kAxisBecameSingle = 13;
  const Tensor& scores = node.input(0);
  const bool is_flattened = node.opset < kAxisBecameSingle;
  const std::int64_t axis = node.integer("axis", is_flattened ? 1 : -1);
  if (!is_flattened || scores.axis(axis) == 0 ||
      count(std::span(scores.shape).subspan(scores.axis(axis))) != scores.size()) {
    require_class_axis(scores, axis);
  }
  return from_forms(scores.shape, node.circuit.softmax(scores.all_forms()));
}

Tensor logarithms(const Node& node, Tensor tensor) {
  for (double& value : tensor.numbers) value = std::log(value);
  for (Form& form : tensor.forms) form = node.circuit.logarithm(form);
  return tensor;
}

Tensor logarithm(const Node& node) { return logarithms(node, node.input(0)); }
Tensor log_softmax(const Node& node) { return logarithms(node, softmax(node)); }

}  // namespace

Operators layer_operators() {
  return {
      // Without an "axis", the "broadcast" of early opsets is NumPy's.
      {"Add", {arithmetic<Arithmetic::add>, {"broadcast"}}},
      // "select_last_index" decides only ties, which no answer rests on.
      {"ArgMax", {argmax, {"axis", "keepdims", "select_last_index"}}},
      {"BatchNormalization", {normalise_batch, {"epsilon", "is_test", "momentum", "spatial", "training_mode"}}},
      {"Div", {arithmetic<Arithmetic::divide>, {"broadcast"}}},
      {"Gemm", {gemm, {"alpha", "beta", "broadcast", "transA", "transB"}}},
      {"LayerNormalization", {normalise_layer<true>, {"axis", "epsilon", "stash_type"}}},
      {"Log", {logarithm}},
      {"LogSoftmax", {log_softmax, {"axis"}}},
      {"MatMul", {matmul}},
      {"Mul", {product, {"broadcast"}}},
      {"Neg", {negate}},
      {"Pow", {power, {"broadcast"}}},
      {"RMSNormalization", {normalise_layer<false>, {"axis", "epsilon", "stash_type"}}},
      {"Reciprocal", {reciprocal}},
      {"ReduceMean", {reduce_mean, {"axes", "keepdims", "noop_with_empty_axes"}}},
      {"ReduceSum", {reduce_sum, {"axes", "keepdims", "noop_with_empty_axes"}}},
      {"Softmax", {softmax, {"axis"}}},
      {"Sqrt", {square_root}},
      {"Sub", {arithmetic<Arithmetic::subtract>, {"broadcast"}}},
      {"Sum", {sum_inputs}},
  };
}

}  // namespace elsewise::onnx_import
