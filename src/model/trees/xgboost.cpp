// XGBoost compares in float32: a value below the threshold goes left, and a level in a split's set goes right.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <map>

#include "elsewise/error.h"
#include "model/trees/columns.h"
#include "model/trees/import.h"
#include "table/cell.h"
#include "table/json_guard.h"

namespace elsewise {
namespace xgboost_import {
namespace {

using nlohmann::json;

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
  static const std::map<std::string, Scores> kinds{
      {"binary:logistic", Scores::logits},      {"binary:logitraw", Scores::unknown},
      {"reg:logistic", Scores::logits},         {"multi:softprob", Scores::logits},
      {"multi:softmax", Scores::logits},        {"reg:squarederror", Scores::values},
      {"reg:squaredlogerror", Scores::values},  {"reg:absoluteerror", Scores::values},
      {"reg:pseudohubererror", Scores::values}, {"reg:quantileerror", Scores::values},
      {"count:poisson", Scores::logarithms},    {"reg:gamma", Scores::logarithms},
      {"reg:tweedie", Scores::logarithms}};
  const auto found = kinds.find(objective);
  if (found == kinds.end()) throw InputError(fmt::format("XGBoost's objective \"{}\" is not supported", objective));
  return found->second;
}

/// `base_score` is on the scale of the prediction, except with several classes or a raw logit.
std::vector<double> base_of(const json& parameters, const std::string& objective, std::size_t outputs) {
  std::vector<double> base = numbers_in(parameters.at("base_score"));
  if (base.size() == 1) base.assign(outputs, double{base[0]});
  if (base.size() != outputs) throw InputError("base_score does not have a value for each class");
  for (double& value : base) {
    value = static_cast<float>(value);
    if (objective.ends_with(":logistic")) value = std::log(value / (1 - value));
    if (scores_of(objective) == Scores::logarithms) value = std::log(value);
  }
  return base;
}

/// Since version 3.1 a model keeps the levels of a DataFrame's categories: numbers, or texts in one run of bytes.
void read_levels(const json& encoder, const std::vector<int>& version, ModelInput& column) {
  if (!encoder.contains("offsets")) {
    for (const json& value : encoder.at("values")) column.levels.push_back(spell(value.get<double>()));
    return;
  }
  std::string bytes;
  for (const json& byte : encoder.at("values")) bytes.push_back(static_cast<char>(byte.get<int>()));
  const auto offsets = encoder.at("offsets").get<std::vector<std::size_t>>();
  if (!std::ranges::is_sorted(offsets) || (!offsets.empty() && offsets.back() != bytes.size())) {
    throw InputError(fmt::format("the levels of \"{}\" are damaged", column.name));
  }
  // Up to version 3.2 the offsets count characters, and the bytes are cut off at that count.
  if (version < std::vector{3, 3} &&
      std::ranges::any_of(bytes, [](char byte) { return static_cast<unsigned char>(byte) >= 0x80; })) {
    throw InputError(
        fmt::format("this version of XGBoost cut the levels of \"{}\" short, as they are not all ASCII; rename them, "
                    "or train on their codes",
                    column.name));
  }
  for (std::size_t i = 1; i < offsets.size(); ++i) {
    column.levels.push_back(bytes.substr(offsets[i - 1], offsets[i] - offsets[i - 1]));
    column.storage = Storage::text;
  }
}

void add_columns(const json& file, const json& model, Signature& signature, SourceTrees& trees) {
  const json& learner = file.at("learner");
  const std::size_t count = count_in(learner.at("learner_model_param").at("num_feature"));
  if (count == 0) throw InputError("the model has no features");
  limits::kColumns.check(count);
  const json names = learner.value("feature_names", json::array());
  const json types = learner.value("feature_types", json::array());
  const json encoders = model.value(json::json_pointer("/cats/enc"), json::array());
  signature.is_matrix = names.empty();
  for (std::size_t i = 0; i < count; ++i) {
    ModelInput column;
    column.name = names.empty() ? fmt::format("f{}", i) : names.at(i).get<std::string>();
    column.is_category = !types.empty() && types.at(i) == "c";
    if (column.is_category && !encoders.empty())
      read_levels(encoders.at(i), file.at("version").get<std::vector<int>>(), column);
    column.lost_levels = column.is_category && column.levels.empty() && !names.empty();
    add_tree_column(std::move(column), signature, trees);
  }
}

void add_tree(const json& tree, std::size_t output, double weight, SourceTrees& trees) {
  if (count_in(tree.at("tree_param").at("size_leaf_vector")) > 1) throw InputError("vector leaves are not supported");
  const std::size_t first = trees.nodes.size();
  trees.roots.push_back(first);
  const json& lefts = tree.at("left_children");
  for (std::size_t i = 0; i < lefts.size(); ++i) {
    SourceTrees::Node& node = trees.nodes.emplace_back();
    const json& condition = tree.at("split_conditions").at(i);
    const double value = condition.is_null() ? kMissing : condition.get<float>();
    if (lefts.at(i) == -1) {
      node.votes = {{output, weight * value}};
      continue;
    }
    const json& goes_left = tree.at("default_left").at(i);
    node = {SourceTrees::Test::below,
            tree.at("split_indices").at(i).get<std::size_t>(),
            value,
            {},
            goes_left.is_boolean() ? goes_left.get<bool>() : goes_left == 1,
            first + lefts.at(i).get<std::size_t>(),
            first + tree.at("right_children").at(i).get<std::size_t>(),
            {}};
  }
  const json sets = tree.value("categories_nodes", json::array());
  for (std::size_t k = 0; k < sets.size(); ++k) {
    const auto at = sets.at(k).get<std::size_t>();
    if (at >= lefts.size()) throw InputError("a set of categories belongs to no node");
    SourceTrees::Node& node = trees.nodes[first + at];
    if (node.test == SourceTrees::Test::leaf) continue;
    node.test = SourceTrees::Test::among;
    node.threshold = 0;
    node.missing_goes_left = !node.missing_goes_left;
    std::swap(node.left, node.right);
    const auto start = tree.at("categories_segments").at(k).get<std::size_t>();
    for (std::size_t j = 0; j < tree.at("categories_sizes").at(k).get<std::size_t>(); ++j) {
      node.members.push_back(tree.at("categories").at(start + j).get<double>());
    }
  }
}

/// After early stopping the file keeps the later trees, but the scikit-learn wrapper predicts without them.
std::size_t trees_in_use(const json& learner, const json& model, std::size_t outputs) {
  const std::size_t all = model.at("trees").size();
  const json best = learner.value(json::json_pointer("/attributes/best_iteration"), json());
  if (best.is_null()) return all;
  const json parallel = model.value(json::json_pointer("/gbtree_model_param/num_parallel_tree"), json("1"));
  return std::min(all, (count_in(best) + 1) * outputs * count_in(parallel));
}

std::shared_ptr<Model> read(const json& file) {
  const json& learner = file.at("learner");
  const json& booster = learner.at("gradient_booster");
  if (booster.at("name") == "gblinear") throw InputError("XGBoost's linear booster is not supported");
  const json& model = (booster.contains("gbtree") ? booster.at("gbtree") : booster).at("model");
  const json& parameters = learner.at("learner_model_param");
  if (count_in(parameters.value("num_target", json("1"))) > 1) throw InputError("several targets are not supported");
  const std::size_t outputs = std::max<std::size_t>(1, count_in(parameters.at("num_class")));
  if (outputs > std::max<std::size_t>(1, model.at("trees").size())) throw InputError("a class has no tree");
  const auto objective = learner.at("objective").at("name").get<std::string>();

  Outline outline{{}, numbered_classes(outputs), scores_of(objective)};
  SourceTrees trees;
  trees.base = base_of(parameters, objective, outputs);
  add_columns(file, model, outline.signature, trees);
  for (std::size_t t = 0, used = trees_in_use(learner, model, outputs); t < used; ++t) {
    const double weight = booster.contains("weight_drop") ? booster.at("weight_drop").at(t).get<float>() : 1;
    add_tree(model.at("trees").at(t), model.at("tree_info").at(t).get<std::size_t>(), weight, trees);
  }
  return std::make_shared<TreeModel>(std::move(outline), std::move(trees));
}

template <class Parse>
std::shared_ptr<Model> read_parsed(const Parse& parse) {
  try {
    return read(parse());
  } catch (const json::exception& error) {
    throw InputError(fmt::format("not a model from XGBoost's save_model, or a damaged one: {}", error.what()));
  }
}

}  // namespace
}  // namespace xgboost_import

std::shared_ptr<Model> import_xgboost(std::string_view json) {
  // Before version 3, a categorical split's unused threshold is written as NaN, which is not JSON.
  std::string text;
  for (std::size_t at = 0; (at = json.find("NaN")) != std::string_view::npos; json.remove_prefix(at + 3)) {
    text.append(json.substr(0, at))
        .append(!text.empty() && (text.back() == ',' || text.back() == '[') ? "null" : "NaN");
  }
  text.append(json);
  guard_json(text);
  return xgboost_import::read_parsed([&] { return nlohmann::json::parse(text); });
}

std::shared_ptr<Model> import_xgboost_binary(std::string_view ubjson) {
  guard_json(ubjson, true);
  return xgboost_import::read_parsed([&] { return nlohmann::json::from_ubjson(ubjson); });
}

}  // namespace elsewise
