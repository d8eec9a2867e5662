// Operators that are a whole model, and what follows them.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "elsewise/error.h"
#include "model/formats/onnx/node.h"
#include "model/formats/onnx/tree_nodes.h"

namespace elsewise::onnx_import {
namespace {

std::vector<std::string> classes_of(const Node& node) {
  return node.any_of({"classlabels_strings", "classlabels_int64s", "classlabels_ints"}).names();
}

Tensor row_of(std::vector<Form> forms) {
  const Shape shape{1, std::ssize(forms)};
  return from_forms(shape, std::move(forms));
}

std::vector<Form> transformed(const Node& node, const std::string& transform, std::vector<Form> scores) {
  if (transform == "NONE") return scores;
  if (transform == "SOFTMAX") return node.circuit.softmax(std::move(scores));
  if (transform == "LOGISTIC") return node.circuit.activate(std::move(scores), Curve::sigmoid);
  throw InputError(fmt::format("the post_transform {} is not supported", transform));
}

/// `kind` is what the scores are if no transform follows. A single score is the second class's.
Tensor classify(const Node& node, std::vector<Form> scores, Scores kind) {
  const std::string transform = node.text("post_transform", "NONE");
  const bool are_probabilities = transform == "NONE" && kind == Scores::probabilities;
  if (scores.size() == 1 && transform == "SOFTMAX") {
    throw InputError("the post_transform SOFTMAX needs a score for each class");
  }
  if (scores.size() == 1) scores.insert(scores.begin(), scores[0].times(-1, are_probabilities ? 1 : 0));
  if (transform == "NONE") node.circuit.declare(kind);
  node.circuit.name_classes(classes_of(node));
  scores = transformed(node, transform, std::move(scores));
  if (!node.later_outputs.empty()) node.later_outputs.front() = row_of(scores);
  return from_forms({1}, {node.circuit.label(std::move(scores))});
}

Tensor regress(const Node& node, std::vector<Form> scores) {
  node.circuit.declare(Scores::values);
  return row_of(transformed(node, node.text("post_transform", "NONE"), std::move(scores)));
}

std::vector<Form> linear_scores(const Node& node) {
  const Tensor row = reshape(node.input(0), {1, -1});
  const Tensor scores = multiply(row, reshape(node.attribute("coefficients"), {-1, row.shape[1]}), true);
  if (!node.has("intercepts")) return scores.all_forms();
  if (node.attribute("intercepts").size() != scores.size())
    throw InputError("each score needs one of the \"intercepts\"");
  return combine(Arithmetic::add, scores, node.attribute("intercepts")).all_forms();
}

Tensor linear_classifier(const Node& node) { return classify(node, linear_scores(node), Scores::logits); }

Tensor linear_regressor(const Node& node) {
  std::vector<Form> scores = linear_scores(node);
  if (node.integer("targets", 1) != std::ssize(scores)) throw InputError("the coefficients do not fit \"targets\"");
  return regress(node, std::move(scores));
}

std::vector<Form> tree_scores(const Node& node, SourceTrees trees, const std::string& aggregate) {
  if (aggregate != "SUM" && aggregate != "AVERAGE") throw InputError("only sums and averages of trees are supported");
  for (auto& vote : trees.votes) vote.value /= aggregate == "SUM" ? 1 : static_cast<double>(trees.roots.size());
  return node.circuit.add_trees(std::move(trees), node.input(0).all_forms());
}

/// Whether the first of two scores is always minus the second, as CatBoost writes them.
bool are_opposite(const SourceTrees& trees) {
  const auto cancels = [&](const SourceTrees::Node& leaf) {
    double total = 0;
    for (const auto& vote : trees.votes_of(leaf)) total += vote.value;
    return total == 0;
  };
  return trees.base.size() == 2 && trees.base[0] == -trees.base[1] && std::ranges::all_of(trees.nodes, cancels);
}

Tensor tree_classifier(const Node& node) {
  // With two classes, exporters write only the second one's score, whatever class they file it under.
  const Shape voted = node.attribute("class_ids").integers();
  const bool is_single = classes_of(node).size() == 2 && std::ranges::count(voted, voted.front()) == std::ssize(voted);
  SourceTrees trees = listed_trees(node, "class", is_single ? 1 : classes_of(node).size());
  // The specification leaves open whether untransformed scores are probabilities. ONNX Runtime goes by their signs.
  const auto& weights = node.any_of({"class_weights", "class_weights_as_tensor"}).constants();
  const bool are_probabilities = std::ranges::min(weights) >= 0;
  const bool is_mirrored = are_opposite(trees);
  std::vector<Form> scores = tree_scores(node, std::move(trees), "SUM");
  if (is_mirrored) scores[0] = scores[1].times(-1);
  return classify(node, std::move(scores), are_probabilities ? Scores::probabilities : Scores::logits);
}

Tensor tree_regressor(const Node& node) {
  SourceTrees trees = listed_trees(node, "target", count(Shape{node.integer("n_targets", 1)}));
  return regress(node, tree_scores(node, std::move(trees), node.text("aggregate_function", "SUM")));
}

Tensor tree_ensemble(const Node& node) {
  const auto word = [&](const std::string& name, std::int64_t fallback, const std::vector<std::string>& words) {
    const auto code = static_cast<std::size_t>(node.integer(name, fallback));
    return code < words.size() ? words[code] : std::to_string(code);
  };
  node.circuit.declare(Scores::unknown);
  auto scores = tree_scores(node, linked_trees(node), word("aggregate_function", 1, {"AVERAGE", "SUM"}));
  return row_of(transformed(node, word("post_transform", 0, {"NONE", "SOFTMAX", "LOGISTIC"}), std::move(scores)));
}

Tensor normalizer(const Node& node) {
  if (node.text("norm", "MAX") != "L1" || !node.circuit.are_probabilities(node.input(0).forms)) {
    throw InputError("it is supported only on probabilities that add up to 1 already");
  }
  return node.input(0);
}

Tensor zip_map(const Node& node) {
  node.circuit.name_classes(classes_of(node));
  return node.input(0);
}

/// The attributes of trees whose nodes have ids, after the operator's `own`. `prefix` starts those of the votes.
std::vector<std::string> with_listed_trees(const std::string& prefix, std::vector<std::string> own) {
  own.insert(own.end(),
             {"base_values", "base_values_as_tensor", "nodes_falsenodeids", "nodes_featureids", "nodes_hitrates",
              "nodes_hitrates_as_tensor", "nodes_missing_value_tracks_true", "nodes_modes", "nodes_nodeids",
              "nodes_treeids", "nodes_truenodeids", "nodes_values", "nodes_values_as_tensor", "post_transform"});
  for (const char* name : {"_ids", "_nodeids", "_treeids", "_weights", "_weights_as_tensor"})
    own.push_back(prefix + name);
  return own;
}

}  // namespace

Operators predictor_operators() {
  return {
      // "multi_class" says how it was trained; "post_transform" alone decides its scores.
      {"ai.onnx.ml.LinearClassifier",
       {linear_classifier,
        {"classlabels_ints", "classlabels_strings", "coefficients", "intercepts", "multi_class", "post_transform"}}},
      {"ai.onnx.ml.LinearRegressor", {linear_regressor, {"coefficients", "intercepts", "post_transform", "targets"}}},
      {"ai.onnx.ml.Normalizer", {normalizer, {"norm"}}},
      {"ai.onnx.ml.TreeEnsemble",
       {tree_ensemble,
        {"aggregate_function", "leaf_targetids", "leaf_weights", "membership_values", "n_targets", "nodes_falseleafs",
         "nodes_falsenodeids", "nodes_featureids", "nodes_hitrates", "nodes_missing_value_tracks_true", "nodes_modes",
         "nodes_splits", "nodes_trueleafs", "nodes_truenodeids", "post_transform", "tree_roots"}}},
      {"ai.onnx.ml.TreeEnsembleClassifier",
       {tree_classifier, with_listed_trees("class", {"classlabels_int64s", "classlabels_strings"})}},
      {"ai.onnx.ml.TreeEnsembleRegressor",
       {tree_regressor, with_listed_trees("target", {"aggregate_function", "n_targets"})}},
      {"ai.onnx.ml.ZipMap", {zip_map, {"classlabels_int64s", "classlabels_strings"}}},
  };
}

}  // namespace elsewise::onnx_import
