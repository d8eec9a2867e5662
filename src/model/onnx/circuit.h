#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/model.h"
#include "model/onnx/tensor.h"

namespace elsewise::onnx_import {

/// The wires that a graph's run has made, and what each one means. All methods throw InputError.
class Circuit {
 public:
  Form add_input(const std::string& name, Storage storage);
  /// One form for each level: 1 if the input has it.
  std::vector<Form> encode(const Form& input, const std::vector<std::string>& levels, bool are_text,
                           bool takes_unknown);
  std::vector<Form> relu(std::vector<Form> sums);
  /// The sigmoid of one logit, or the softmax of several.
  std::vector<Form> probabilities(std::vector<Form> logits);
  /// The index of the largest score.
  Form label(std::vector<Form> scores);

  /// Notes that the graph casts a value to an integer, or to float32.
  void truncate(const Form& form);
  void narrow(const Form& form);
  [[nodiscard]] bool is_label(const Form& form) const;
  void name_classes(std::vector<std::string> names);

  /// The model that gives the graph's outputs.
  std::shared_ptr<const Model> finish(std::span<const Tensor* const> outputs, bool is_matrix);

 private:
  enum class Kind { value, level, unit, probability, label };
  struct Wire {
    Kind kind;
    std::size_t input = 0;
    int level = -1;
  };

  std::vector<Form> add_wires(Kind kind, std::size_t count);
  [[nodiscard]] bool uses(std::span<const Form> forms, Kind kind) const;
  [[nodiscard]] std::vector<Form> logits_of(std::span<const Tensor* const> outputs) const;
  void check_layer(std::span<const Form> sums) const;

  std::vector<ModelInput> inputs_;
  std::vector<Wire> wires_;
  std::vector<std::vector<Form>> layers_;  ///< Each ReLU's sums. Its wires are the next ones of Kind::unit.
  std::vector<Form> logits_;
  std::vector<Form> probabilities_;
  std::vector<Form> compared_;  ///< The scores that the label picks from.
  std::vector<std::string> classes_;
};

}  // namespace elsewise::onnx_import
