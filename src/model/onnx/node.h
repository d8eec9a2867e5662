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
  Tensor& second_output;

  [[nodiscard]] bool has_input(std::size_t index) const { return index < inputs.size() && inputs[index] != nullptr; }
  [[nodiscard]] const Tensor& input(std::size_t index) const;
  /// An empty list counts as absent.
  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] const Tensor& attribute(const std::string& name) const;
  /// The first of these attributes that is there. Throws InputError if none is.
  [[nodiscard]] const Tensor& any_of(std::initializer_list<const char*> names) const;
  [[nodiscard]] double number(const std::string& name, double fallback) const;
  [[nodiscard]] std::int64_t integer(const std::string& name, std::int64_t fallback) const;
  [[nodiscard]] std::string text(const std::string& name, const std::string& fallback) const;
};

/// Gives a node's first output. It follows its page in the ONNX specification, and throws InputError.
using Operator = Tensor (*)(const Node&);
/// By name; those of the ai.onnx.ml domain have it as a prefix.
using Operators = std::map<std::string, Operator>;

Operators shape_operators();
Operators layer_operators();
Operators column_operators();
Operators predictor_operators();

}  // namespace elsewise::onnx_import
