// The models of a decision as a checker has them: their parts, and their margins as the format defines those.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/network/network_part.h"
#include "model/trees/attached_trees.h"
#include "prepared/prepared.h"
#include "problem/problem.h"

namespace elsewise::certificate {

/// What a checker lacks for this model and target; empty if nothing.
std::string obstacle(const Model& model, const Target& target);

/// A margin. It is the sum of the two forms of the parts' scores, or a little more: a count of votes is first lowered
/// to the least that wins.
struct Form {
  LinearForm of_outputs;
  LinearForm of_trees;  ///< It has the whole offset.
  std::vector<double> of_network;
};

/// One model, on the features of one of a row's problems.
class CheckedModel {
 public:
  /// With `is_negated`, each margin is replaced by one that is at least 0 where the model misses the original.
  CheckedModel(const PreparedModel& model, const Problem& problem, bool is_negated);

  /// Each is null if the model has none.
  [[nodiscard]] const Trees* trees() const { return trees_ != nullptr ? &trees_->trees() : nullptr; }
  [[nodiscard]] const NetworkPart* network() const { return network_; }
  [[nodiscard]] const Binding& binding() const { return binding_; }
  [[nodiscard]] std::size_t ways() const { return forms_.size(); }
  [[nodiscard]] std::span<const Form> forms(std::size_t way) const { return forms_[way]; }
  /// The exact outputs at a point. Its derived numbers are taken as they are, and not from their formulas.
  [[nodiscard]] std::vector<double> outputs(const Point& point) const;

 private:
  /// Into the parts' shares.
  [[nodiscard]] Form split(LinearForm of_outputs, bool is_negated) const;

  const Problem& problem_;
  Binding binding_;
  const AttachedTrees* trees_ = nullptr;
  const NetworkPart* network_ = nullptr;
  bool has_trees_first_ = false;
  std::vector<std::vector<Form>> forms_;  ///< By way.
};

inline double value_of(const Form& form, std::span<const double> outputs) {
  return dot(form.of_outputs.weights, outputs) + form.of_outputs.offset;
}

}  // namespace elsewise::certificate
