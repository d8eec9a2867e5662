// Operators that move or retype values.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "elsewise/error.h"
#include "model/onnx/node.h"
#include "table/limits.h"

namespace elsewise::onnx_import {
namespace {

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
  for (Form& form : tensor.forms) {
    if (to == kFloat) node.circuit.narrow(form);
    form = form.cast(to == kFloat ? Storage::float32 : (to == kDouble ? Storage::float64 : Storage::integer));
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
  return node.has("axes") ? node.attribute("axes").integers() : Shape{};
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
  limits::kTensorRank.check(result.shape.size());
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
  node.circuit.name_classes(node.input(0).names());
  return true;
}

Tensor gather_node(const Node& node) {
  return names_classes(node) ? node.input(1) : gather(node.input(0), node.input(1), node.integer("axis", 0));
}

Tensor extract_features(const Node& node) {
  return names_classes(node) ? node.input(1) : gather(node.input(0), reshape(node.input(1), {-1}), -1);
}

Tensor list_of(const Shape& values) { return {{std::ssize(values)}, {values.begin(), values.end()}, {}, {}}; }

/// The places from `start` up to `end`, each counted from either end of `extent`.
Tensor places_in(double start, double end, std::int64_t extent) {
  const auto size = static_cast<double>(extent);
  const auto place = [&](double at) { return at < 0 ? std::max(0.0, at + size) : (at < size ? at : size); };
  Shape places;
  for (auto at = static_cast<std::int64_t>(place(start)); static_cast<double>(at) < place(end); ++at)
    places.push_back(at);
  return list_of(places);
}

Tensor shape_node(const Node& node) {
  const Shape& shape = node.input(0).shape;
  const auto rank = std::ssize(shape);
  return gather(list_of(shape), places_in(node.number("start", 0), node.number("end", static_cast<double>(rank)), rank),
                0);
}

Tensor slice(const Node& node) {
  const auto& starts = node.input(1).constants();
  const auto& ends = node.input(2).constants();
  const Shape axes = node.has_input(3) ? node.input(3).integers() : places_in(0, 1e9, std::ssize(starts)).integers();
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      (node.has_input(4) && node.input(4).integers() != Shape(starts.size(), 1))) {
    throw InputError("only steps of 1, with a start and an end for each axis, are supported");
  }
  Tensor tensor = node.input(0);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    tensor = gather(tensor, places_in(starts[i], ends[i], tensor.shape[tensor.axis(axes[i])]), axes[i]);
  }
  return tensor;
}

Tensor transpose(const Node& node) {
  const Tensor& matrix = node.input(0);
  if (matrix.shape.size() != 2 || (node.has("perm") && node.attribute("perm").integers() != Shape{1, 0})) {
    throw InputError("only a matrix can be transposed");
  }
  Tensor turned{{matrix.shape[1], matrix.shape[0]}, {}, {}, {}};
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    const std::size_t from = i % matrix.shape[0] * matrix.shape[1] + i / matrix.shape[0];
    if (matrix.is_constant()) {
      turned.numbers.push_back(matrix.constants()[from]);
    } else {
      turned.forms.push_back(matrix.forms[from]);
    }
  }
  return turned;
}

}  // namespace

Operators shape_operators() {
  return {
      {"Cast", cast},           {"Concat", concat},
      {"Constant", constant},   {"Dropout", identity},
      {"Flatten", flatten},     {"Gather", gather_node},
      {"Identity", identity},   {"Reshape", reshape_node},
      {"Shape", shape_node},    {"Slice", slice},
      {"Squeeze", squeeze},     {"Transpose", transpose},
      {"Unsqueeze", unsqueeze}, {"ai.onnx.ml.ArrayFeatureExtractor", extract_features},
  };
}

}  // namespace elsewise::onnx_import
