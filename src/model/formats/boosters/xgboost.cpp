// XGBoost compares in float32: a value below the threshold goes left, and a level in a split's set goes right.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "elsewise/error.h"
#include "model/formats/boosters/columns.h"
#include "model/formats/boosters/import.h"
#include "model/formats/boosters/known_fields.h"
#include "model/formats/boosters/objectives.h"
#include "model/formats/boosters/xgboost_fields.h"
#include "table/cell.h"
#include "table/json_guard.h"

namespace elsewise {
namespace xgboost_import {
namespace {

using nlohmann::json;
/// Major, minor and patch.
using Version = std::vector<int>;

/// XGBoost writes its parameters as strings: "3", "5E-1" or "[1E0,2E0]".
std::vector<double> numbers_in(const json& text) {
  guard_json(text.get<std::string>());
  const json value = json::parse(text.get<std::string>());
  return value.is_array() ? value.get<std::vector<double>>() : std::vector{value.get<double>()};
}

std::size_t count_in(const json& text) {
  const std::vector<double> values = numbers_in(text);
  if (values.size() != 1 || !(values[0] >= 0 && values[0] <= 1e9)) throw InputError(text.dump() + " is not a count");
  return static_cast<std::size_t>(values[0]);
}

Scores scores_of(const std::string& objective) {
  if (const auto scores = scores_of_objective("xgboost", objective)) return *scores;
  throw InputError(fmt::format("XGBoost's objective \"{}\" is not supported", objective));
}

/// One for each class, or a single one.
std::size_t outputs_of(const json& parameters, const std::string& objective) {
  if (const std::size_t targets = count_in(parameters.value("num_target", json("1"))); targets > 1) {
    throw InputError(fmt::format(
        "the model has several outputs or several labels (num_target is {}), and only one can be explained", targets));
  }
  const std::size_t classes = count_in(parameters.at("num_class"));
  limits::kClasses.check(classes);
  // A custom objective with several classes is saved as the default one, whose outputs are the plain sums.
  const Scores scores = scores_of(objective);
  const bool is_plain = scores == Scores::values || scores == Scores::unknown;
  if (!is_plain && objective.starts_with("multi:") != (classes > 1)) {
    throw InputError(fmt::format("with num_class = {}, the objective \"{}\" gives {}", classes, objective,
                                 classes > 1 ? "several outputs, and only one can be explained" : "a constant"));
  }
  return std::max<std::size_t>(1, classes);
}

/// `base_score` is on the scale of the prediction, except with several classes and, since 1.3.1, with a raw logit.
std::vector<double> base_of(const json& parameters, const std::string& objective, const Version& version,
                            std::size_t outputs) {
  constexpr float kLeastProbability = 1e-6F;  // XGBoost's kRtEps.
  const bool is_probability =
      objective.ends_with(":logistic") || (objective == "binary:logitraw" && version < Version{1, 3, 1});
  std::vector<double> base = numbers_in(parameters.at("base_score"));
  if (base.size() == 1) base.assign(outputs, double{base[0]});
  if (base.size() != outputs) throw InputError("base_score does not have a value for each class");
  for (double& value : base) {
    auto stored = static_cast<float>(value);
    if (is_probability && version >= Version{3, 2})
      stored = std::clamp(stored, kLeastProbability, 1 - kLeastProbability);
    // The odds are rounded as XGBoost rounds them, which matters near a probability of 1.
    value = is_probability ? -std::log(double{1 / stored - 1}) : stored;
    if (scores_of(objective) == Scores::logarithms) value = std::log(value);
  }
  return base;
}

/// UBJSON has no wide unsigned integers, so it holds their bits as signed ones. `type` is XGBoost's CatIndexType.
double number_level(const json& value, int type) {
  constexpr int kUnsigned16 = 12;
  constexpr int kUnsigned32 = 14;
  if (type == kUnsigned16) return value.get<std::uint16_t>();
  return type == kUnsigned32 ? value.get<std::uint32_t>() : value.get<double>();
}

/// Since version 3.1 a model keeps the levels of a DataFrame's categories: numbers, or texts in one run of bytes.
void read_levels(const json& encoder, const Version& version, ModelInput& column) {
  if (!encoder.contains("offsets")) {
    for (const json& value : encoder.at("values")) {
      column.levels.push_back(spell(number_level(value, encoder.value("type", 0))));
    }
    return;
  }
  std::string bytes;
  for (const json& byte : encoder.at("values")) bytes.push_back(static_cast<char>(byte.get<int>()));
  const auto offsets = encoder.at("offsets").get<std::vector<std::size_t>>();
  if (!std::ranges::is_sorted(offsets) || (!offsets.empty() && offsets.back() != bytes.size())) {
    throw InputError(fmt::format("the levels of \"{}\" are damaged", column.name));
  }
  // Up to version 3.3 the offsets count characters, and the bytes are cut off at that count.
  if (version < Version{3, 4} &&
      std::ranges::any_of(bytes, [](char byte) { return static_cast<unsigned char>(byte) >= 0x80; })) {
    throw InputError(
        fmt::format("this version of XGBoost cut the levels of \"{}\" short, as they are not all ASCII; rename them, "
                    "train on their codes, or train with version 3.4 or later",
                    column.name));
  }
  for (std::size_t i = 1; i < offsets.size(); ++i) {
    column.levels.push_back(bytes.substr(offsets[i - 1], offsets[i] - offsets[i - 1]));
    column.storage = Storage::text;
  }
}

void add_columns(const json& file, const json& model, Levels levels, Signature& signature, SourceTrees& trees) {
  const json& learner = file.at("learner");
  const std::size_t count = count_in(learner.at("learner_model_param").at("num_feature"));
  if (count == 0) throw InputError("the model has no features");
  limits::kColumns.check(count);
  const json names = learner.value("feature_names", json::array());
  const json types = learner.value("feature_types", json::array());
  const json encoders =
      levels == Levels::read ? model.value(json::json_pointer("/cats/enc"), json::array()) : json::array();
  signature.is_matrix = names.empty();
  for (std::size_t i = 0; i < count; ++i) {
    ModelInput column;
    column.name = names.empty() ? fmt::format("f{}", i) : names.at(i).get<std::string>();
    const auto type = types.empty() ? "float" : types.at(i).get<std::string>();
    require_known_field(type, "feature_types", {"float", "int", "q", "i", "c"});
    column.is_category = type == "c";
    if (column.is_category && !encoders.empty()) read_levels(encoders.at(i), file.at("version").get<Version>(), column);
    column.lost_levels = column.is_category && column.levels.empty() && !names.empty();
    add_tree_column(std::move(column), signature, trees);
  }
}

/// A leaf with a value for each class. Since version 3.2 these have a list of their own, in which a leaf's right child
/// is its place.
std::vector<SourceTrees::Vote> vector_leaf(const json& tree, std::size_t node, std::size_t width, double weight) {
  const bool has_own_list = tree.contains("leaf_weights");
  const json& values = tree.at(has_own_list ? "leaf_weights" : "base_weights");
  const std::size_t place = has_own_list ? tree.at("right_children").at(node).get<std::uint32_t>() : node;
  std::vector<SourceTrees::Vote> votes;
  votes.reserve(width);
  for (std::size_t k = 0; k < width; ++k) votes.push_back({k, weight * values.at(place * width + k).get<float>()});
  return votes;
}

/// Turns the splits on categories of the tree that starts at node `first` into tests of membership.
void add_sets(const json& tree, std::size_t first, SourceTrees& trees) {
  const json sets = tree.value("categories_nodes", json::array());
  for (std::size_t k = 0; k < sets.size(); ++k) {
    const auto at = sets.at(k).get<std::size_t>();
    if (at >= trees.nodes.size() - first) throw InputError("a set of categories belongs to no node");
    SourceTrees::Node& node = trees.nodes[first + at];
    if (node.test == SourceTrees::Test::leaf) continue;
    node.missing_goes_left = !node.missing_goes_left;
    std::swap(node.left, node.right);
    const auto start = tree.at("categories_segments").at(k).get<std::size_t>();
    std::vector<double> members;
    for (std::size_t j = 0; j < tree.at("categories_sizes").at(k).get<std::size_t>(); ++j) {
      // NOLINTNEXTLINE(performance-inefficient-vector-operation): a damaged file may state any size
      members.push_back(tree.at("categories").at(start + j).get<double>());
    }
    trees.set_members(node, members);
    // A fraction counts as the code below it.
    if (node.input < trees.inputs.size()) trees.inputs[node.input].steps = {{Step::Kind::round_down}};
  }
  const json types = tree.value("split_type", json::array());
  for (std::size_t i = 0; i < std::min(types.size(), trees.nodes.size() - first); ++i) {
    const SourceTrees::Test test = trees.nodes[first + i].test;
    if (test != SourceTrees::Test::leaf && types[i] != (test == SourceTrees::Test::among ? 1 : 0)) {
      throw InputError(
          fmt::format("a split_type of {} is not known, or does not fit categories_nodes", types[i].dump()));
    }
  }
}

void add_tree(const json& tree, std::size_t output, double weight, SourceTrees& trees) {
  const std::size_t width = count_in(tree.at("tree_param").at("size_leaf_vector"));
  if (width > 1 && width != trees.base.size()) throw InputError("size_leaf_vector is not the number of classes");
  const std::size_t first = trees.nodes.size();
  trees.roots.push_back(first);
  const json& lefts = tree.at("left_children");
  for (std::size_t i = 0; i < lefts.size(); ++i) {
    SourceTrees::Node& node = trees.nodes.emplace_back();
    const json& condition = tree.at("split_conditions").at(i);
    const double value = condition.is_null() ? kMissing : condition.get<float>();
    if (lefts.at(i) == -1) {
      limits::kTreeValues.check(trees.nodes.size() * width);
      trees.set_votes(node, width > 1 ? vector_leaf(tree, i, width, weight)
                                      : std::vector<SourceTrees::Vote>{{output, weight * value}});
      continue;
    }
    const json& goes_left = tree.at("default_left").at(i);
    node = {.test = SourceTrees::Test::below,
            .missing_goes_left = goes_left.is_boolean() ? goes_left.get<bool>() : goes_left == 1,
            .input = SourceTrees::place(tree.at("split_indices").at(i).get<std::size_t>()),
            .threshold = value,
            .left = SourceTrees::place(first + lefts.at(i).get<std::size_t>()),
            .right = SourceTrees::place(first + tree.at("right_children").at(i).get<std::size_t>())};
  }
  add_sets(tree, first, trees);
}

/// The trees of one class in one round. Before version 1.6 the model does not state their number. It shows in the order
/// of the classes' trees, or in what training left among the attributes.
std::size_t parallel_trees(const json& model, const json& attributes, std::size_t outputs) {
  const json stated = model.value(json::json_pointer("/gbtree_model_param/num_parallel_tree"), json());
  if (!stated.is_null()) return count_in(stated);
  if (outputs > 1) {
    const auto classes = model.at("tree_info").get<std::vector<int>>();
    return static_cast<std::size_t>(std::ranges::find(classes, 1) - classes.begin());
  }
  const std::size_t rounds = count_in(attributes.at("best_iteration")) + 1;
  if (attributes.contains("best_ntree_limit")) return count_in(attributes.at("best_ntree_limit")) / rounds;
  // The wrapper's settings are Python's JSON, with NaN in it, so they cannot be parsed whole.
  constexpr std::string_view kKey = R"("best_ntree_limit": )";
  const std::string settings = attributes.value("scikit_learn", "");
  const std::size_t at = settings.find(kKey);
  if (at == std::string::npos) return 1;
  const std::size_t start = at + kKey.size();
  return count_in(settings.substr(start, settings.find_first_of(",}", start) - start)) / rounds;
}

/// After early stopping the file keeps the later trees, but the scikit-learn wrapper predicts without them.
std::size_t trees_in_use(const json& learner, const json& model, std::size_t outputs) {
  const std::size_t all = model.at("trees").size();
  const json attributes = learner.value("attributes", json::object());
  if (!attributes.contains("best_iteration")) return all;
  const std::size_t rounds = count_in(attributes.at("best_iteration")) + 1;
  if (model.contains("iteration_indptr")) {
    const json& starts = model.at("iteration_indptr");
    return rounds < starts.size() ? starts.at(rounds).get<std::size_t>() : all;
  }
  const std::size_t parallel = parallel_trees(model, attributes, outputs);
  if (parallel == 0) throw InputError("best_iteration leaves no tree");
  return std::min(all, rounds * outputs * std::min(all, parallel));
}

/// Dropout leaves a factor on each tree: beside the model up to version 3.2, and later inside it.
std::vector<float> tree_weights(const json& booster, const json& model) {
  const std::size_t count = model.at("trees").size();
  const json& holder = booster.contains("weight_drop") ? booster : model;
  auto weights = holder.value("weight_drop", std::vector<float>(count, 1));
  if (weights.size() != count) throw InputError("weight_drop does not have a weight for each tree");
  return weights;
}

std::shared_ptr<Model> read(const json& file, Levels levels) {
  const json& learner = file.at("learner");
  const json& booster = learner.at("gradient_booster");
  const auto kind = booster.at("name").get<std::string>();
  if (kind == "gblinear") throw InputError("XGBoost's linear booster is not supported");
  if (kind != "gbtree" && kind != "dart") {
    throw InputError(fmt::format("XGBoost's booster \"{}\" is not supported", kind));
  }
  const json& model = model_in(booster);
  const json& parameters = learner.at("learner_model_param");
  const auto objective = learner.at("objective").at("name").get<std::string>();
  const std::size_t outputs = outputs_of(parameters, objective);
  require_known_fields(file);
  if (outputs > 1 && model.at("trees").empty()) throw InputError("a class has no tree");

  Metadata metadata{{}, numbered_classes(outputs), scores_of(objective)};
  SourceTrees trees;
  trees.base = base_of(parameters, objective, file.at("version").get<Version>(), outputs);
  add_columns(file, model, levels, metadata.signature, trees);
  const std::vector<float> weights = tree_weights(booster, model);
  for (std::size_t t = 0, used = trees_in_use(learner, model, outputs); t < used; ++t) {
    const json& tree = model.at("trees").at(t);
    add_tree(tree, model.at("tree_info").at(t).get<std::size_t>(), weights[t], trees);
  }
  return tree_model(std::move(metadata), std::move(trees));
}

template <class Parse>
std::shared_ptr<Model> read_parsed(const Parse& parse, Levels levels) {
  try {
    return read(parse(), levels);
  } catch (const json::exception& error) {
    throw InputError(fmt::format("not a model from XGBoost's save_model, or a damaged one: {}", error.what()));
  }
}

/// Before version 3, a categorical split's unused threshold is written as NaN, which is not JSON. Names stay as they
/// are.
std::string with_null_for_nan(std::string_view file) {
  constexpr std::string_view kNan = "NaN";
  if (file.find(kNan) == std::string_view::npos) return std::string(file);
  std::string text;
  std::size_t copied = 0;
  bool is_in_string = false;
  for (std::size_t at = 0; at < file.size(); ++at) {
    if (file[at] == '\\') {
      ++at;
    } else if (file[at] == '"') {
      is_in_string = !is_in_string;
    } else if (!is_in_string && file.substr(at).starts_with(kNan)) {
      text.append(file.substr(copied, at - copied)).append("null");
      copied = at + kNan.size();
    }
  }
  text.append(file.substr(copied));
  return text;
}

}  // namespace
}  // namespace xgboost_import

std::shared_ptr<Model> import_xgboost(std::string_view json, Levels levels) {
  const std::string text = xgboost_import::with_null_for_nan(json);
  guard_json(text);
  return xgboost_import::read_parsed([&] { return nlohmann::json::parse(text); }, levels);
}

std::shared_ptr<Model> import_xgboost_binary(std::string_view ubjson) {
  guard_ubjson(ubjson);
  return xgboost_import::read_parsed([&] { return nlohmann::json::from_ubjson(ubjson); }, Levels::read);
}

}  // namespace elsewise
