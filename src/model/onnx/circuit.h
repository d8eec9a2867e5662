#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/model.h"
#include "model/network.h"
#include "model/onnx/tensor.h"
#include "model/trees/tree_model.h"

namespace elsewise::onnx_import {

/// The wires that a graph's run has made, and what each one means. All methods throw InputError.
class Circuit {
 public:
  Form add_input(const std::string& name, Storage storage);
  /// One form for each level: 1 if the input has it.
  std::vector<Form> encode(const Form& input, const std::vector<std::string>& levels, bool are_text,
                           bool takes_unknown);
  /// A number for the input's level. `codes` has one more, for any other level.
  Form encode_as_codes(const Form& input, const std::vector<std::string>& levels, bool are_text,
                       std::vector<double> codes);
  /// The form, but `value` where its input is missing.
  Form impute(Form form, double value);

  /// ReLUs, if the curve is none.
  std::vector<Form> activate(std::vector<Form> sums, Curve curve);
  std::vector<Form> softmax(std::vector<Form> logits);
  /// The product of two forms, if that is a sum times its own sigmoid or error function, as in SiLU and GELU.
  std::vector<Form> gate(std::span<const Form> a, std::span<const Form> b);
  /// The trees' scores. Their inputs are `features`.
  std::vector<Form> add_trees(SourceTrees trees, std::span<const Form> features);
  /// The index of the largest score.
  Form label(std::vector<Form> scores);

  /// Notes that the graph casts a value to an integer, or to float32.
  void truncate(const Form& form);
  void narrow(const Form& form);
  [[nodiscard]] bool is_label(const Form& form) const;
  /// Whether the forms are the classes' probabilities, from a sigmoid or a softmax.
  [[nodiscard]] bool are_probabilities(const std::vector<Form>& forms) const;
  void name_classes(std::vector<std::string> names);
  /// Says what the scores are, for the case that no sigmoid or softmax follows.
  void declare(Scores kind) { declared_ = kind; }

  /// The model that gives the graph's outputs.
  std::shared_ptr<Model> finish(std::span<const Tensor* const> outputs, bool is_matrix);

 private:
  enum class Kind { input, unit, tree_score, softmax, label };
  struct Wire {
    Kind kind;
    std::size_t group = 0;  ///< Its entry in sources_, layers_ or ensembles_.
    std::size_t place = 0;  ///< Within that.
  };
  struct Layer {
    std::vector<Form> sums;
    Curve curve;
  };
  struct Reading {
    std::vector<Form> scores;
    Scores kind;
  };

  Form add_source(InputWire source);
  std::vector<Form> add_wires(Kind kind, std::size_t group, std::size_t count);
  /// The wire, if the form is an input column as it is.
  [[nodiscard]] const InputWire* plain_source(const Form& form) const;
  InputWire set_levels(const Form& input, const std::vector<std::string>& levels, bool are_text, bool takes_unknown);
  [[nodiscard]] bool uses(std::span<const Form> forms, Kind kind) const;
  /// The sum that a form is this curve of, if it is.
  [[nodiscard]] const Form* argument(const Form& form, Curve curve) const;
  void check_sums(std::span<const Form> sums) const;

  [[nodiscard]] Reading read_scores(const std::vector<Form>& forms) const;
  [[nodiscard]] Reading read_outputs(std::span<const Tensor* const> outputs) const;
  std::shared_ptr<Model> make_network(Outline outline, const std::vector<Form>& scores) const;
  std::shared_ptr<Model> make_trees(Outline outline, const std::vector<Form>& scores);

  std::vector<ModelInput> inputs_;
  std::vector<Wire> wires_;
  std::vector<InputWire> sources_;
  std::vector<Layer> layers_;
  std::vector<SourceTrees> ensembles_;
  std::vector<Form> logits_;
  std::vector<Form> probabilities_;
  std::vector<Form> compared_;  ///< The scores that the label picks from.
  std::vector<std::string> classes_;
  Scores declared_ = Scores::raw;
};

}  // namespace elsewise::onnx_import
