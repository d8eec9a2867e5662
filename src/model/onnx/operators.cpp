// Each function follows its operator's page in the ONNX specification.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "elsewise/error.h"
#include "model/onnx/node.h"
#include "table/cell.h"

namespace elsewise::onnx_import {

const Tensor& Node::input(std::size_t index) const {
  if (!has_input(index)) throw InputError(fmt::format("input {} is missing", index + 1));
  return *inputs[index];
}

const Tensor& Node::attribute(const std::string& name) const {
  const auto found = attributes.find(name);
  if (found == attributes.end() || found->second.size() == 0) {
    throw InputError(fmt::format("the attribute \"{}\" is missing", name));
  }
  return found->second;
}

double Node::number(const std::string& name, double fallback) const {
  return attributes.contains(name) ? attribute(name).constants().front() : fallback;
}

std::int64_t Node::integer(const std::string& name, std::int64_t fallback) const {
  return attributes.contains(name) ? attribute(name).integers().front() : fallback;
}

namespace {

Tensor scalar(double value) { return {{}, {value}, {}, {}}; }

std::vector<Form> forms_of(const Tensor& tensor) {
  std::vector<Form> forms;
  for (std::size_t i = 0; i < tensor.size(); ++i) forms.push_back(tensor.form(i));
  return forms;
}

std::vector<std::string> names_in(const Tensor& tensor) {
  std::vector<std::string> names = tensor.strings;
  for (const double value : tensor.numbers) names.push_back(spell(value));
  return names;
}

void require_class_axis(const Tensor& scores, std::int64_t axis) {
  if (std::cmp_not_equal(scores.shape[scores.axis(axis)], scores.size())) {
    throw InputError("only the axis of the classes is supported");
  }
}

Tensor identity(const Node& node) { return node.input(0); }

Tensor constant(const Node& node) {
  if (node.attributes.size() != 1) throw InputError("a constant needs exactly one value");
  return node.attributes.begin()->second;
}

Tensor cast(const Node& node) {
  constexpr std::int64_t kFloat = 1;
  constexpr std::int64_t kInt32 = 6;
  constexpr std::int64_t kInt64 = 7;
  constexpr std::int64_t kDouble = 11;
  Tensor tensor = node.input(0);
  const std::int64_t to = node.integer("to", 0);
  for (const Form& form : tensor.forms) {
    if (to == kFloat) node.circuit.narrow(form);
  }
  if (to == kFloat || to == kDouble || (tensor.forms.size() == 1 && node.circuit.is_label(tensor.forms[0]))) {
    return tensor;
  }
  if (to != kInt32 && to != kInt64) throw InputError(fmt::format("a cast to data type {} is not supported", to));
  for (double& value : tensor.numbers) value = std::trunc(value);
  for (const Form& form : tensor.forms) node.circuit.truncate(form);
  return tensor;
}

Tensor reshape_node(const Node& node) {
  const Tensor& tensor = node.input(0);
  Shape shape = node.input(1).integers();
  for (std::size_t i = 0; i < std::min(shape.size(), tensor.shape.size()); ++i) {
    if (shape[i] == 0 && node.integer("allowzero", 0) == 0) shape[i] = tensor.shape[i];
  }
  return reshape(tensor, std::move(shape));
}

Tensor flatten(const Node& node) {
  const Tensor& tensor = node.input(0);
  const std::int64_t axis = node.integer("axis", 1);
  const std::size_t leading = axis == std::ssize(tensor.shape) ? tensor.shape.size() : tensor.axis(axis);
  return reshape(tensor, {static_cast<std::int64_t>(count(std::span(tensor.shape).first(leading))), -1});
}

Shape axes_of(const Node& node) {
  if (node.has_input(1)) return node.input(1).integers();
  return node.attributes.contains("axes") ? node.attribute("axes").integers() : Shape{};
}

Tensor squeeze(const Node& node) {
  const Tensor& tensor = node.input(0);
  const Shape axes = axes_of(node);
  Shape shape;
  for (std::size_t i = 0; i < tensor.shape.size(); ++i) {
    const bool named = std::ranges::any_of(axes, [&](std::int64_t axis) { return tensor.axis(axis) == i; });
    if (axes.empty() ? tensor.shape[i] != 1 : !named) shape.push_back(tensor.shape[i]);
  }
  return reshape(tensor, std::move(shape));
}

Tensor unsqueeze(const Node& node) {
  const Tensor& tensor = node.input(0);
  const Shape axes = axes_of(node);
  Tensor result{Shape(tensor.shape.size() + axes.size(), -1), {}, {}, {}};
  for (const std::int64_t axis : axes) result.shape[result.axis(axis)] = 1;
  for (const std::int64_t extent : tensor.shape) *std::ranges::find(result.shape, -1) = extent;
  return reshape(tensor, result.shape);
}

Tensor concat(const Node& node) {
  std::vector<const Tensor*> parts{&node.input(0)};
  for (std::size_t i = 1; i < node.inputs.size(); ++i) parts.push_back(&node.input(i));
  return concatenate(parts, node.attribute("axis").integers().front());
}

/// Gather and ArrayFeatureExtractor also look the predicted label up among the classes.
bool names_classes(const Node& node) {
  const auto& indices = node.input(1).forms;
  if (indices.size() != 1 || !node.circuit.is_label(indices[0])) return false;
  node.circuit.name_classes(names_in(node.input(0)));
  return true;
}

Tensor gather_node(const Node& node) {
  return names_classes(node) ? node.input(1) : gather(node.input(0), node.input(1), node.integer("axis", 0));
}

Tensor extract_features(const Node& node) {
  return names_classes(node) ? node.input(1) : gather(node.input(0), reshape(node.input(1), {-1}), -1);
}

template <Arithmetic kOperation>
Tensor arithmetic(const Node& node) {
  return combine(kOperation, node.input(0), node.input(1));
}

Tensor scaler(const Node& node) {
  return combine(Arithmetic::multiply, combine(Arithmetic::subtract, node.input(0), node.attribute("offset")),
                 node.attribute("scale"));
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

Tensor one_hot(const Node& node) {
  const bool are_text = node.attributes.contains("cats_strings");
  const auto levels = names_in(node.attribute(are_text ? "cats_strings" : "cats_int64s"));
  Shape shape = node.input(0).shape;
  shape.push_back(std::ssize(levels));
  std::vector<Form> forms;
  for (const Form& input : forms_of(node.input(0))) {
    const auto block = node.circuit.encode(input, levels, are_text, node.integer("zeros", 1) != 0);
    forms.insert(forms.end(), block.begin(), block.end());
  }
  return from_forms(std::move(shape), std::move(forms));
}

Tensor relu(const Node& node) { return from_forms(node.input(0).shape, node.circuit.relu(forms_of(node.input(0)))); }

Tensor sigmoid(const Node& node) {
  if (node.input(0).size() != 1) throw InputError("Sigmoid is supported only on a single logit, at the end");
  return from_forms(node.input(0).shape, node.circuit.probabilities(forms_of(node.input(0))));
}

Tensor softmax(const Node& node) {
  constexpr std::int64_t kDefaultBecameLastAxis = 13;
  require_class_axis(node.input(0), node.integer("axis", node.opset < kDefaultBecameLastAxis ? 1 : -1));
  if (node.input(0).size() < 2) throw InputError("the softmax of a single score is always 1");
  return from_forms(node.input(0).shape, node.circuit.probabilities(forms_of(node.input(0))));
}

Tensor argmax(const Node& node) {
  const Tensor& scores = node.input(0);
  require_class_axis(scores, node.integer("axis", 0));
  const std::size_t rank = scores.shape.size() - (node.integer("keepdims", 1) != 0 ? 0 : 1);
  return from_forms(Shape(rank, 1), {node.circuit.label(forms_of(scores))});
}

Tensor zip_map(const Node& node) {
  const bool are_text = node.attributes.contains("classlabels_strings");
  node.circuit.name_classes(names_in(node.attribute(are_text ? "classlabels_strings" : "classlabels_int64s")));
  return node.input(0);
}

}  // namespace

const std::map<std::string, Operator>& operators() {
  static const std::map<std::string, Operator> table{
      {"Add", arithmetic<Arithmetic::add>},
      {"ArgMax", argmax},
      {"Cast", cast},
      {"Concat", concat},
      {"Constant", constant},
      {"Div", arithmetic<Arithmetic::divide>},
      {"Flatten", flatten},
      {"Gather", gather_node},
      {"Gemm", gemm},
      {"Identity", identity},
      {"MatMul", matmul},
      {"Mul", arithmetic<Arithmetic::multiply>},
      {"Relu", relu},
      {"Reshape", reshape_node},
      {"Sigmoid", sigmoid},
      {"Softmax", softmax},
      {"Squeeze", squeeze},
      {"Sub", arithmetic<Arithmetic::subtract>},
      {"Unsqueeze", unsqueeze},
      {"ai.onnx.ml.ArrayFeatureExtractor", extract_features},
      {"ai.onnx.ml.OneHotEncoder", one_hot},
      {"ai.onnx.ml.Scaler", scaler},
      {"ai.onnx.ml.ZipMap", zip_map},
  };
  return table;
}

}  // namespace elsewise::onnx_import
