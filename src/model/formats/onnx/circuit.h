#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "model/formats/onnx/tensor.h"
#include "model/model.h"
#include "model/network/network.h"
#include "model/trees/tree_part.h"

namespace elsewise::onnx_import {

/// The wires that a graph's run has made, and what each one means. All methods throw InputError.
class Circuit {
 public:
  /// Names the node that runs next, for messages that come later.
  void enter(std::string node) { nodes_.push_back(std::move(node)); }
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
  /// The trees' scores. Their inputs are `features`.
  std::vector<Form> add_trees(SourceTrees trees, std::span<const Form> features);
  /// The index of the largest score.
  Form label(std::vector<Form> scores);

  // Exporters spell some functions in several nodes. The steps on the way are fragments: wires that no model can hold,
  // and that a later node must complete.

  /// Element by element, where that is SiLU, GELU or a fragment of GELU.
  std::vector<Form> product(std::span<const Form> a, std::span<const Form> b);
  /// A fragment that says whether the margin is positive.
  Form condition(const Form& margin);
  /// Element by element, where that is a kink or softplus.
  std::vector<Form> choose(std::span<const Form> conditions, std::span<const Form> if_true, std::vector<Form> if_false);
  /// A fragment that stands for its probability, if it is an output.
  Form logarithm(const Form& probability);

  /// The form, cast to an integer.
  Form truncate(const Form& form);
  /// Notes that the graph casts a value to float32.
  void narrow(const Form& form);
  [[nodiscard]] bool is_label(const Form& form) const;
  /// Whether the form is a probability, its complement, or an average of such.
  [[nodiscard]] bool is_probability(const Form& form) const;
  /// Whether the forms are the classes' probabilities, from a sigmoid or a softmax.
  [[nodiscard]] bool are_probabilities(const std::vector<Form>& forms) const;
  void name_classes(std::vector<std::string> names);
  /// Says what the scores are, for the case that no sigmoid or softmax follows.
  void declare(Scores kind) { declared_ = kind; }

  /// The model that gives the graph's outputs.
  std::shared_ptr<Model> finish(std::span<const Tensor* const> outputs, bool is_matrix);

 private:
  /// The fragments come last. `gelu_tanh` is the tanh of a cubic, by which GELU is approximated.
  enum class Kind { input, unit, tree_score, softmax, label, condition, logarithm, square, cube, gelu_tanh };
  struct Wire {
    Kind kind;
    std::size_t group = 0;  ///< Its entry in sources_, layers_, ensembles_ or fragments_.
    std::size_t place = 0;  ///< Within that.
  };
  struct Layer {
    std::vector<Form> sums;
    Curve curve;
  };
  struct Fragment {
    Form argument;
    std::size_t node;  ///< Where it was made, in nodes_.
  };
  struct Reading {
    std::vector<Form> scores;
    Scores kind;
  };

  Form add_source(Map source);
  std::vector<Form> add_wires(Kind kind, std::size_t group, std::size_t count);
  /// The column's Map, if the form is an input column as it is; otherwise null.
  [[nodiscard]] const Map* plain_source(const Form& form) const;
  Map set_levels(const Form& input, const std::vector<std::string>& levels, bool are_text, bool takes_unknown);
  [[nodiscard]] bool uses(std::span<const Form> forms, Kind kind) const;
  void check_sums(std::span<const Form> sums) const;

  Form add_fragment(Kind kind, Form argument);
  /// What the fragment was made of, if the form's only term is one of this kind.
  [[nodiscard]] const Form* fragment_in(const Form& form, Kind kind) const;
  /// The sum whose curve is the form's only term, if there is one.
  [[nodiscard]] const Form* unit_in(const Form& form, Curve curve) const;
  /// The curve of the sums, if they are fragments that it completes or carries on. Otherwise empty.
  std::vector<Form> activate_fragments(std::span<const Form> sums, Curve curve);
  /// The products, if each `gates[i]` is the sigmoid, erf or `gelu_tanh` of a multiple of `values[i]`. Otherwise empty.
  std::vector<Form> gate(std::span<const Form> values, std::span<const Form> gates);
  /// Whether a choice is softplus, with its argument in its place where the two are equal in float32.
  [[nodiscard]] bool is_softplus(const Form& margin, const Form& if_positive, const Form& otherwise) const;
  /// Replaces single probabilities of the softmax by units that compute them.
  void spell_out_softmax(std::vector<Form>& forms);

  [[nodiscard]] std::optional<Reading> read_link(const Form& form) const;
  [[nodiscard]] Scores kind_without_link(const std::vector<Form>& forms) const;
  [[nodiscard]] Reading read_scores(const std::vector<Form>& forms) const;
  [[nodiscard]] std::vector<Form> without_logarithms(std::vector<Form> forms) const;
  Reading read_output(const std::vector<Form>& output);
  Reading read_outputs(std::span<const Tensor* const> outputs);
  void order_classes(const std::vector<Form>& output);
  std::shared_ptr<Model> make_network(Metadata metadata, const std::vector<Form>& scores) const;
  std::shared_ptr<Model> make_trees(Metadata metadata, const std::vector<Form>& scores);

  std::vector<ModelInput> inputs_;
  std::vector<Wire> wires_;
  std::vector<Map> sources_;
  std::vector<Layer> layers_;
  std::vector<SourceTrees> ensembles_;
  std::vector<Fragment> fragments_;
  std::vector<std::string> nodes_;
  std::vector<Form> logits_;
  std::vector<Form> probabilities_;
  std::map<std::size_t, Form> spelt_out_;  ///< By the softmax's wire.
  std::vector<Form> compared_;             ///< The scores that the label picks from.
  std::vector<std::string> classes_;
  Scores declared_ = Scores::raw;
};

}  // namespace elsewise::onnx_import
