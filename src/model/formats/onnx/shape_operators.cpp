// Operators that move or retype values.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "elsewise/error.h"
#include "model/formats/onnx/node.h"
#include "table/limits.h"

namespace elsewise::onnx_import {
namespace {

Tensor identity(const Node& node) { return node.input(0); }

Tensor constant(const Node& node) {
  if (node.attributes.size() != 1) throw InputError("a constant needs exactly one value");
  return node.attributes.begin()->second;
}

Tensor dropout(const Node& node) {
  constexpr std::int64_t kIsTestWasRemoved = 7;
  const bool is_training = node.has_input(2) ? node.input(2).integers() != Shape{0}
                                             : node.integer("is_test", node.opset < kIsTestWasRemoved ? 0 : 1) == 0;
  if (is_training) throw InputError("the model was exported in training mode, in which its scores are random");
  return node.input(0);
}

Tensor cast_to(const Node& node, Storage to) {
  Tensor tensor = node.input(0);
  tensor.type = to;
  for (double& value : tensor.numbers) value = to == Storage::integer ? std::trunc(value) : as_stored(value, to);
  for (Form& form : tensor.forms) {
    if (to == Storage::float32) node.circuit.narrow(form);
    form = (to == Storage::integer ? node.circuit.truncate(form) : form).cast(to);
  }
  return tensor;
}

Tensor cast(const Node& node) {
  constexpr std::int64_t kFloat = 1;
  constexpr std::int64_t kInt32 = 6;
  constexpr std::int64_t kInt64 = 7;
  constexpr std::int64_t kDouble = 11;
  const std::int64_t to = node.integer("to", 0);
  if (to == kFloat || to == kDouble) return cast_to(node, to == kFloat ? Storage::float32 : Storage::float64);
  const auto& forms = node.input(0).forms;
  if (to == kInt32 || to == kInt64 || (forms.size() == 1 && node.circuit.is_label(forms[0]))) {
    return cast_to(node, Storage::integer);
  }
  throw InputError(fmt::format("a cast to data type {} is not supported", to));
}

Tensor cast_like(const Node& node) {
  const Tensor& like = node.input(1);
  const Storage to = like.is_constant() ? like.type : like.forms.front().type;
  if (to == Storage::text || !like.strings.empty()) throw InputError("a cast to text is not supported");
  return cast_to(node, to);
}

Tensor constant_of_shape(const Node& node) {
  return broadcast(node.has("value") ? reshape(node.attribute("value"), {}) : scalar(0), node.input(0).integers());
}

Tensor expand(const Node& node) {
  const Tensor& tensor = node.input(0);
  Shape shape = node.input(1).integers();
  const bool has_batch = !tensor.is_constant() && !shape.empty() && shape.size() == tensor.shape.size();
  if (has_batch && shape[0] == node.batch) shape[0] = 1;
  return broadcast(tensor, shape);
}

Tensor reshape_node(const Node& node) {
  const Tensor& tensor = node.input(0);
  Shape shape = node.input(1).integers();
  for (std::size_t i = 0; i < std::min(shape.size(), tensor.shape.size()); ++i) {
    if (shape[i] == 0 && node.integer("allowzero", 0) == 0) shape[i] = tensor.shape[i];
  }
  // A shape that was written for a whole batch begins with a multiple of its size.
  if (!tensor.is_constant() && !shape.empty() && shape[0] > 0 && shape[0] % node.batch == 0 &&
      (std::ranges::count(shape, -1) > 0 || count(shape) != tensor.size())) {
    shape[0] /= node.batch;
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
  const Tensor* axes = node.input_or_attribute(1, "axes");
  return axes != nullptr ? axes->integers() : Shape{};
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
  const std::int64_t axis = node.attribute("axis").integers().front();
  std::vector<const Tensor*> parts{&node.input(0)};
  for (std::size_t i = 1; i < node.inputs.size(); ++i) parts.push_back(&node.input(i));
  std::map<const Tensor*, Tensor> rows;
  for (std::size_t i = 0; i < parts.size() && node.batch > 1; ++i) {
    if (!parts[i]->is_constant() || parts[i]->axis(axis) == 0) continue;
    if (!rows.contains(parts[i])) rows.emplace(parts[i], node.operand(i));
    parts[i] = &rows.at(parts[i]);
  }
  return concatenate(parts, axis);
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

Tensor gather_by_tuples(const Node& node) {
  const Tensor& indices = node.input(1);
  if (node.integer("batch_dims", 0) != 0) throw InputError("only a \"batch_dims\" of 0 is supported");
  if (indices.shape.empty() || indices.shape.back() != 1) throw InputError("only indices along one axis are supported");
  return gather(node.input(0), reshape(indices, Shape(indices.shape.begin(), indices.shape.end() - 1)), 0);
}

/// The places from `start` towards `end`, each counted from either end of `extent`.
Tensor places_in(double start, double end, std::int64_t extent, std::int64_t step = 1) {
  if (step == 0 || std::isnan(start) || std::isnan(end)) throw InputError("a slice's step is 0, or an end is NaN");
  const auto place = [&](double at, std::int64_t lowest) {
    const auto highest = static_cast<double>(step > 0 ? extent : extent - 1);
    const double from_start = at < 0 ? at + static_cast<double>(extent) : at;
    return static_cast<std::int64_t>(std::min(std::max(from_start, static_cast<double>(lowest)), highest));
  };
  const std::int64_t last = place(end, step > 0 ? 0 : -1);
  Shape places;
  for (std::int64_t at = place(start, 0); step > 0 ? at < last : at > last; at += step) places.push_back(at);
  return list_of(places);
}

Tensor shape_node(const Node& node) {
  const Shape& shape = node.input(0).shape;
  const auto rank = std::ssize(shape);
  return gather(list_of(shape), places_in(node.number("start", 0), node.number("end", static_cast<double>(rank)), rank),
                0);
}

Tensor slice(const Node& node) {
  const auto& starts = (node.has("starts") ? node.attribute("starts") : node.input(1)).constants();
  const auto& ends = (node.has("ends") ? node.attribute("ends") : node.input(2)).constants();
  const Tensor* named = node.input_or_attribute(3, "axes");
  const Shape axes = named != nullptr ? named->integers() : places_in(0, 1e9, std::ssize(starts)).integers();
  const Shape steps = node.has_input(4) ? node.input(4).integers() : Shape(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size()) {
    throw InputError("each axis needs a start, an end and a step");
  }
  Tensor tensor = node.input(0);
  limits::kTensorRank.check(axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    tensor = gather(tensor, places_in(starts[i], ends[i], tensor.shape[tensor.axis(axes[i])], steps[i]), axes[i]);
  }
  return tensor;
}

Tensor split(const Node& node) {
  const Tensor& tensor = node.input(0);
  const std::int64_t axis = node.integer("axis", 0);
  const std::int64_t extent = tensor.shape[tensor.axis(axis)];
  const std::int64_t parts = std::ssize(node.later_outputs) + 1;
  // Parts are equal unless their sizes are given, but the last may be smaller.
  Shape sizes(parts, (extent + parts - 1) / parts);
  sizes.back() = extent - (parts - 1) * sizes.front();
  if (const Tensor* given = node.input_or_attribute(1, "split")) sizes = given->integers();
  if (std::ssize(sizes) != parts || node.integer("num_outputs", parts) != parts || std::ranges::min(sizes) <= 0 ||
      std::reduce(sizes.begin(), sizes.end()) != extent) {
    throw InputError(fmt::format("an axis of {} cannot be split into these {} parts", extent, parts));
  }
  std::int64_t next = 0;
  const auto take = [&](std::int64_t size) {
    Shape places(size);
    std::iota(places.begin(), places.end(), std::exchange(next, next + size));
    return gather(tensor, list_of(places), axis);
  };
  Tensor first = take(sizes.front());
  for (std::size_t i = 1; i < sizes.size(); ++i) node.later_outputs[i - 1] = take(sizes[i]);
  return first;
}

Tensor transpose(const Node& node) {
  Shape reversed(node.input(0).shape.size());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  return permute(node.input(0), node.has("perm") ? node.attribute("perm").integers() : reversed);
}

}  // namespace

Operators shape_operators() {
  return {
      // "saturate" and "round_mode" concern only 8-bit floats.
      {"Cast", {cast, {"to", "saturate", "round_mode"}}},
      {"CastLike", {cast_like, {"saturate", "round_mode"}}},
      {"Concat", {concat, {"axis"}}},
      {"Constant",
       {constant,
        {"value", "value_float", "value_floats", "value_int", "value_ints", "value_string", "value_strings"}}},
      {"ConstantOfShape", {constant_of_shape, {"value"}}},
      {"Dropout", {dropout, {"is_test", "ratio", "seed"}}},
      {"Expand", {expand}},
      {"Flatten", {flatten, {"axis"}}},
      {"Gather", {gather_node, {"axis"}}},
      {"GatherND", {gather_by_tuples, {"batch_dims"}}},
      {"Identity", {identity}},
      {"Reshape", {reshape_node, {"allowzero"}}},
      {"Shape", {shape_node, {"start", "end"}}},
      {"Slice", {slice, {"starts", "ends", "axes"}}},
      {"Split", {split, {"axis", "split", "num_outputs"}}},
      {"Squeeze", {squeeze, {"axes"}}},
      {"Transpose", {transpose, {"perm"}}},
      {"Unsqueeze", {unsqueeze, {"axes"}}},
      {"ai.onnx.ml.ArrayFeatureExtractor", {extract_features}},
  };
}

}  // namespace elsewise::onnx_import
