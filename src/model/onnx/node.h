// One node of a graph, without protobuf's types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/onnx/circuit.h"
#include "model/onnx/tensor.h"

namespace elsewise::onnx_import {

struct Node {
  std::vector<const Tensor*> inputs;  ///< Null where an optional one is left out.
  std::map<std::string, Tensor> attributes;
  std::int64_t opset = 0;
  Circuit& circuit;

  [[nodiscard]] bool has_input(std::size_t index) const { return index < inputs.size() && inputs[index] != nullptr; }
  [[nodiscard]] const Tensor& input(std::size_t index) const;
  [[nodiscard]] const Tensor& attribute(const std::string& name) const;
  [[nodiscard]] double number(const std::string& name, double fallback) const;
  [[nodiscard]] std::int64_t integer(const std::string& name, std::int64_t fallback) const;
};

/// Gives a node's first output. Throws InputError.
using Operator = Tensor (*)(const Node&);

/// By name; those of the ai.onnx.ml domain have it as a prefix.
const std::map<std::string, Operator>& operators();

}  // namespace elsewise::onnx_import
