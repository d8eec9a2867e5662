#include "model/formats/onnx/node.h"

#include <fmt/format.h>

#include <algorithm>

#include "elsewise/error.h"

namespace elsewise::onnx_import {

const Tensor& Node::input(std::size_t index) const {
  if (!has_input(index)) throw InputError(fmt::format("input {} is missing", index + 1));
  return *inputs[index];
}

Tensor Node::operand(std::size_t index) const {
  const Tensor& tensor = input(index);
  const auto is_row = [&](const Tensor* other) {
    return other != nullptr && !other->is_constant() && other->shape.size() == tensor.shape.size() &&
           other->shape.front() == 1;
  };
  if (batch == 1 || !tensor.is_constant() || tensor.shape.empty() || tensor.shape.front() != batch ||
      std::ranges::none_of(inputs, is_row)) {
    return tensor;
  }
  Tensor row = gather(tensor, list_of({0}), 0);
  if (broadcast(row, tensor.shape).numbers != tensor.numbers) {
    throw InputError("a constant differs between the rows of a batch");
  }
  return row;
}

const Tensor* Node::input_or_attribute(std::size_t index, const std::string& name) const {
  if (has_input(index)) return inputs[index];
  return has(name) ? &attribute(name) : nullptr;
}

bool Node::has(const std::string& name) const { return attributes.contains(name) && attributes.at(name).size() > 0; }

const Tensor& Node::attribute(const std::string& name) const { return any_of({name.c_str()}); }

const Tensor& Node::any_of(std::initializer_list<const char*> names) const {
  for (const char* name : names) {
    if (has(name)) return attributes.at(name);
  }
  throw InputError(fmt::format("the attribute \"{}\" is missing", *names.begin()));
}

double Node::number(const std::string& name, double fallback) const {
  return has(name) ? attribute(name).constants().front() : fallback;
}

std::int64_t Node::integer(const std::string& name, std::int64_t fallback) const {
  return has(name) ? attribute(name).integers().front() : fallback;
}

std::string Node::text(const std::string& name, const std::string& fallback) const {
  return has(name) ? attribute(name).names().front() : fallback;
}

}  // namespace elsewise::onnx_import
