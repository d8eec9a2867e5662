#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <utility>

#include "elsewise/error.h"
#include "model/formats/file/base64.h"
#include "model/formats/file/model_file.h"
#include "model/formats/file/source_network.h"
#include "model/formats/file/words.h"
#include "model/trees/tree_part.h"
#include "numeric/norm.h"
#include "table/limits.h"
#include "table/output.h"

namespace elsewise {
namespace model_file {
namespace {

/// A longer list of numbers is written in base 64.
constexpr std::size_t kLongestPlainList = 128;

std::string as_json(std::string_view text) {
  try {
    return nlohmann::json(text).dump();
  } catch (const nlohmann::json::exception&) {
    throw InputError("the model cannot be saved, as one of its names or levels is not UTF-8");
  }
}

std::string as_json(double value) {
  if (std::isnan(value)) return "null";
  return std::isinf(value) ? fmt::format("\"{}\"", value) : fmt::format("{}", value);
}

std::string line_start(std::size_t indent) { return indent > 0 ? fmt::format("\n{:{}}", "", indent) : ""; }

/// Each item as `write` gives it. With an `indent`, each has a line of its own.
template <class Items, class Write>
std::string list_of(const Items& items, const Write& write, std::size_t indent = 0) {
  const std::string start = line_start(indent);
  std::string text = "[";
  for (const auto& item : items)
    text.append(text.size() == 1 ? "" : (indent > 0 ? "," : ", ")).append(start).append(write(item));
  return std::move(text) + "]";
}

template <class Items>
std::string list_of(const Items& items) {
  return list_of(items, [](const auto& item) { return as_json(item); });
}

template <class T>
std::string packed(std::string_view packing, std::span<const double> values) {
  std::vector<T> narrow(values.size());
  std::ranges::transform(values, narrow.begin(), [](double value) { return static_cast<T>(value); });
  return fmt::format(R"({{"{}": "{}"}})", packing,
                     to_base64({reinterpret_cast<const char*>(narrow.data()), narrow.size() * sizeof(T)}));
}

std::string numbers_as_json(std::span<const double> values) {
  if (values.size() <= kLongestPlainList) return list_of(values);
  if (std::ranges::all_of(values,
                          [](double value) { return std::abs(value) <= INT32_MAX && value == std::floor(value); }))
    return packed<std::int32_t>("int32", values);
  const auto is_float = [](double value) { return fits_float(value) && static_cast<float>(value) == value; };
  return std::ranges::all_of(values, is_float) ? packed<float>("float32", values) : packed<double>("float64", values);
}

std::string matrix_as_json(std::span<const double> values, std::size_t columns) {
  if (values.size() > kLongestPlainList) return numbers_as_json(values);
  std::vector<std::span<const double>> rows;
  for (std::size_t at = 0; at < values.size(); at += columns) rows.push_back(values.subspan(at, columns));
  return list_of(rows, numbers_as_json);
}

/// An object whose fields keep their order.
class Object {
 public:
  /// With an `indent`, each field has a line of its own.
  explicit Object(std::size_t indent = 0) : start_(line_start(indent)) {}

  Object& add(std::string_view name, std::string_view value) {
    if (text_.size() > 1) text_ += start_.empty() ? ", " : ",";
    text_.append(start_).append(as_json(name)).append(": ").append(value);
    return *this;
  }
  Object& add(std::string_view name, std::size_t place) { return add(name, std::to_string(place)); }
  Object& flag(std::string_view name, bool is_set) { return is_set ? add(name, "true") : *this; }
  std::string close() { return std::move(text_) + "}"; }

 private:
  std::string start_;
  std::string text_ = "{";
};

std::string step_as_json(const Step& step) {
  Object object;
  object.add("step", as_json(kStepKinds.at(static_cast<std::size_t>(step.kind))));
  if (has_operand(step.kind)) object.add("by", as_json(step.operand));
  if (step.kind == Step::Kind::clip) object.add("low", as_json(step.operand)).add("high", as_json(step.upper));
  if (step.kind != Step::Kind::pieces) return object.close();
  const auto without_zeros = [](std::span<const double> terms) {
    while (terms.size() > 1 && terms.back() == 0) terms = terms.first(terms.size() - 1);
    return list_of(terms);
  };
  return object.add("breaks", numbers_as_json(step.pieces->breaks))
      .add("polynomials", list_of(step.pieces->polynomials, without_zeros))
      .close();
}

std::string map_as_json(const Map& map) {
  Object object;
  object.add("column", map.input);
  if (map.level >= 0) object.add("level", map.level);
  if (!map.levels.empty()) object.add("levels", list_of(map.levels));
  if (!map.codes.empty()) object.add("codes", numbers_as_json(map.codes));
  if (!std::isnan(map.when_missing)) object.add("missing", as_json(map.when_missing));
  if (!std::isnan(map.missing_output)) object.add("missing_output", as_json(map.missing_output));
  if (!map.steps.empty()) object.add("steps", list_of(map.steps, step_as_json));
  return object.close();
}

std::string column_as_json(const ModelInput& column) {
  Object object;
  object.add("name", as_json(column.name)).add("type", as_json(kStorages.at(static_cast<std::size_t>(column.storage))));
  if (!column.levels.empty()) object.add("levels", list_of(column.levels));
  if (!column.special.empty()) object.add("special", list_of(column.special));
  object.flag("takes_unknown", column.takes_unknown).flag("takes_missing", column.takes_missing);
  object.flag("is_category", column.is_category).flag("lost_levels", column.lost_levels);
  return object.flag("casts_cells", column.casts_cells).flag("lacks_levels", column.lacks_levels).close();
}

std::string layers_as_json(const SourceNetwork& network) {
  const auto write = [&](const SourceNetwork::Layer& layer) {
    Object object;
    if (&layer != &network.layers.back())
      object.add("activation", as_json(kActivations.at(static_cast<std::size_t>(layer.curve))));
    object.add("first", layer.first).add("weights", matrix_as_json(layer.weights, layer.units()));
    return object.add("bias", numbers_as_json(layer.bias)).close();
  };
  return list_of(network.layers, write, 6);
}

/// The same test as one of "at most".
SourceTrees::Node at_most(SourceTrees::Node node) {
  if (node.test != SourceTrees::Test::below) return node;
  if (node.threshold > -kInfinity) {
    node.threshold = std::nextafter(node.threshold, -kInfinity);
    return node;
  }
  // No number is below this, and every one is at most infinity.
  return {SourceTrees::Test::at_most, !node.missing_goes_left, false, node.input, kInfinity, node.right, node.left};
}

std::string tree_as_json(const SourceTrees& trees, std::size_t root, bool is_condition) {
  // The nodes are renumbered level by level.
  std::vector<SourceTrees::Node> nodes{at_most(trees.nodes[root])};
  std::vector<bool> is_voted(trees.base.size());
  for (std::size_t k = 0; k < nodes.size(); ++k) {
    for (const auto& vote : trees.votes_of(nodes[k])) is_voted[vote.output] = true;
    if (nodes[k].is_leaf()) continue;
    nodes.push_back(at_most(trees.nodes[std::exchange(nodes[k].left, nodes.size())]));
    nodes.push_back(at_most(trees.nodes[std::exchange(nodes[k].right, nodes.size())]));
  }
  Object object;
  const auto add_list = [&](std::string_view name, double of_leaf, const auto& field) {
    std::vector<double> values;
    values.reserve(nodes.size());
    for (const SourceTrees::Node& node : nodes) values.push_back(node.is_leaf() ? of_leaf : std::invoke(field, node));
    object.add(name, numbers_as_json(values));
  };
  const auto asks = [](const SourceTrees::Node& node) { return node.test == SourceTrees::Test::condition; };
  add_list("input", -1, [](const SourceTrees::Node& node) { return node.tests_input() ? node.input : -1.0; });
  if (std::ranges::any_of(nodes, asks))
    add_list("condition", -1, [&](const SourceTrees::Node& node) { return asks(node) ? node.first : -1.0; });
  add_list("threshold", 0, &SourceTrees::Node::threshold);
  if (std::ranges::any_of(nodes, &SourceTrees::Node::missing_goes_left))
    add_list("missing_left", 0, &SourceTrees::Node::missing_goes_left);
  add_list("left", -1, &SourceTrees::Node::left);
  add_list("right", -1, &SourceTrees::Node::right);

  const bool has_one_score = is_voted.size() > 1 && std::ranges::count(is_voted, true) == 1;
  if (has_one_score) object.add("score", std::ranges::find(is_voted, true) - is_voted.begin());
  const std::size_t width = has_one_score || is_condition ? 1 : is_voted.size();
  std::vector<double> values(nodes.size() * width);
  Object members;
  for (std::size_t k = 0; k < nodes.size(); ++k) {
    for (const auto& vote : trees.votes_of(nodes[k]))
      values[k * width + (has_one_score ? 0 : vote.output)] += vote.value;
    if (nodes[k].says_yes) values[k] = 1;
    if (nodes[k].test == SourceTrees::Test::among)
      members.add(std::to_string(k), numbers_as_json(trees.members_of(nodes[k])));
  }
  object.add("values", matrix_as_json(values, width));
  if (std::ranges::count(nodes, SourceTrees::Test::among, &SourceTrees::Node::test) > 0)
    object.add("members", members.close());
  return object.close();
}

std::string part_as_json(const std::shared_ptr<const Part>& part) {
  const auto* network = dynamic_cast<const NetworkPart*>(part.get());
  Object object(4);
  object.add("kind", as_json(network != nullptr ? "network" : "trees"))
      .add("inputs", list_of(part->maps(), map_as_json, 6));
  if (network != nullptr) return object.add("layers", layers_as_json(source_of(*network))).close();
  const SourceTrees& trees = dynamic_cast<const TreePart&>(*part).trees();
  object.add("base", numbers_as_json(trees.base));
  const auto write_tree = [&](std::size_t root) { return tree_as_json(trees, root, false); };
  const auto write_condition = [&](std::size_t root) { return tree_as_json(trees, root, true); };
  if (!trees.conditions.empty()) object.add("conditions", list_of(trees.conditions, write_condition, 6));
  return object.add("trees", list_of(trees.roots, write_tree, 6)).close();
}

Object sum_as_object(const Head::Sum& sum) {
  const auto write = [](const Head::Term& term) { return fmt::format("[{}, {}]", term.value, as_json(term.factor)); };
  return Object().add("terms", list_of(sum.terms, write)).add("constant", as_json(sum.constant));
}

std::string head_as_json(Head head, const Steps& last_steps) {
  if (!last_steps.empty()) {
    head.units.push_back({head.outputs.front(), last_steps});
    head.outputs.front() = {{{head.scores + head.units.size() - 1, 1}}, 0};
  }
  const auto write_unit = [](const Head::Unit& unit) {
    return sum_as_object(unit.sum).add("steps", list_of(unit.steps, step_as_json)).close();
  };
  const auto write_output = [](const Head::Sum& sum) { return sum_as_object(sum).close(); };
  return Object(4)
      .add("units", list_of(head.units, write_unit, 6))
      .add("outputs", list_of(head.outputs, write_output, 6))
      .close();
}

std::string model_as_json(const Model& model, const Metadata& metadata) {
  Object file(2);
  file.add("format", as_json(kFormat)).add("version", kVersion);
  file.add("columns", list_of(metadata.signature.inputs, column_as_json, 4))
      .flag("is_matrix", metadata.signature.is_matrix);
  file.add("classes", list_of(metadata.classes))
      .add("outputs", as_json(kScores.at(static_cast<std::size_t>(metadata.scores))));
  if (const auto cut = metadata.cut_off)
    file.add("cut_off", Object().add("class", cut->place).add("probability", as_json(cut->probability)).close());
  file.flag("breaks_ties", metadata.breaks_ties);
  if (!metadata.missing_caveat.empty()) file.add("missing_caveat", as_json(metadata.missing_caveat));
  if (!model.head().is_identity() || !metadata.last_steps.empty())
    file.add("head", head_as_json(model.head(), metadata.last_steps));
  return file.add("parts", list_of(model.parts(), part_as_json)).close();
}

}  // namespace
}  // namespace model_file

std::string model_file_text(const Model& model, const Metadata& metadata) {
  if (model.traits().is_opaque)
    throw InputError("the model cannot be saved, as it is a function that can only be asked, and a file holds no code");
  std::string text = model_file::model_as_json(model, metadata) + '\n';
  limits::kModelBytes.check(text.size());
  return text;
}

void write_model_file(const std::string& text, const std::filesystem::path& path) {
  if (path.empty()) throw InputError("the path to save the model to is empty");
  write_output(path, [&](std::ostream& out) { out << text; });
}

void save_model(const Model& model, const std::filesystem::path& path) {
  write_model_file(model_file_text(model, model.metadata()), path);
}

}  // namespace elsewise
