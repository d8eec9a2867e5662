// One node of a graph, without protobuf's types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/formats/onnx/circuit.h"
#include "model/formats/onnx/tensor.h"

namespace elsewise::onnx_import {

struct Node {
  std::vector<const Tensor*> inputs;  ///< Null where an optional one is left out.
  std::map<std::string, Tensor> attributes;
  std::int64_t opset = 0;
  std::int64_t batch = 1;  ///< The number of rows, if the file fixes it. The graph is run on one of them.
  Circuit& circuit;
  std::vector<Tensor>& later_outputs;  ///< A place for each output after the first.

  [[nodiscard]] bool has_input(std::size_t index) const { return index < inputs.size() && inputs[index] != nullptr; }
  [[nodiscard]] const Tensor& input(std::size_t index) const;
  /// An input that is matched with the others element by element. A constant that is repeated for each row of a fixed
  /// batch is cut to one row.
  [[nodiscard]] Tensor operand(std::size_t index) const;
  /// A list that was an attribute in early opsets and is an input in later ones. Null if it is neither.
  [[nodiscard]] const Tensor* input_or_attribute(std::size_t index, const std::string& name) const;
  /// An empty list counts as absent.
  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] const Tensor& attribute(const std::string& name) const;
  /// The first of these attributes that is there. Throws InputError if none is.
  [[nodiscard]] const Tensor& any_of(std::initializer_list<const char*> names) const;
  [[nodiscard]] double number(const std::string& name, double fallback) const;
  [[nodiscard]] std::int64_t integer(const std::string& name, std::int64_t fallback) const;
  [[nodiscard]] std::string text(const std::string& name, const std::string& fallback) const;
};

struct Operator {
  /// Gives a node's first output. It follows its page in the ONNX specification, and throws InputError.
  Tensor (*run)(const Node&) = nullptr;
  /// Those that `run` reads, or that cannot change a score. A node with any other is refused.
  std::vector<std::string> attributes{};
};
/// By name; those of the ai.onnx.ml domain have it as a prefix.
using Operators = std::map<std::string, Operator>;

Operators shape_operators();
Operators layer_operators();
Operators activation_operators();
Operators column_operators();
Operators predictor_operators();

}  // namespace elsewise::onnx_import
