// LightGBM compares in double: a value of at most the threshold goes left, and so does a level in a split's set.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>
#include <map>

#include "elsewise/error.h"
#include "model/trees/columns.h"
#include "model/trees/import.h"
#include "table/cell.h"
#include "table/json_guard.h"

namespace elsewise {
namespace lightgbm_import {
namespace {

std::vector<std::string_view> pieces_of(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    if (!trim(text.substr(0, end)).empty()) pieces.push_back(trim(text.substr(0, end)));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

/// The `key=value` lines of the header, or of one tree.
struct Section {
  std::map<std::string_view, std::string_view> lines;

  [[nodiscard]] std::vector<std::string_view> words(std::string_view key) const {
    const auto found = lines.find(key);
    if (found == lines.end()) throw InputError(fmt::format("the line \"{}=\" is missing", key));
    return pieces_of(found->second, ' ');
  }

  /// Throws InputError if there are fewer than `least`.
  template <class T>
  [[nodiscard]] std::vector<T> numbers(std::string_view key, std::size_t least) const {
    std::vector<T> values;
    for (const std::string_view word : words(key)) {
      const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), values.emplace_back());
      if (error != std::errc{} || end != word.data() + word.size()) {
        throw InputError(fmt::format(R"(the line "{}=" has "{}", which is not a usable number)", key, word));
      }
    }
    if (values.size() < least) throw InputError(fmt::format("the line \"{}=\" is too short", key));
    return values;
  }

  [[nodiscard]] std::size_t count(std::string_view key) const { return numbers<std::uint32_t>(key, 1).front(); }
};

/// The kind of the scores, and the factor that turns the sum of the trees into them.
std::pair<Scores, double> scores_of(const Section& header) {
  if (!header.lines.contains("objective")) return {Scores::unknown, 1};
  static const std::map<std::string_view, Scores> kinds{
      {"binary", Scores::logits},      {"multiclass", Scores::logits},    {"cross_entropy", Scores::logits},
      {"regression", Scores::values},  {"regression_l1", Scores::values}, {"huber", Scores::values},
      {"fair", Scores::values},        {"quantile", Scores::values},      {"mape", Scores::values},
      {"poisson", Scores::logarithms}, {"gamma", Scores::logarithms},     {"tweedie", Scores::logarithms},
      {"custom", Scores::unknown}};
  const auto words = header.words("objective");
  const auto found = words.empty() ? kinds.end() : kinds.find(words.front());
  if (found == kinds.end() || std::ranges::count(words, "sqrt") > 0) {
    throw InputError(fmt::format("LightGBM's objective \"{}\" is not supported", fmt::join(words, " ")));
  }
  constexpr std::string_view kFactor = "sigmoid:";
  const bool has_factor = words.back().starts_with(kFactor);
  return {found->second, has_factor ? parse_number(words.back().substr(kFactor.size())).value_or(kMissing) : 1};
}

/// `levels` has a list for each categorical column of the DataFrame, in order, but does not say which those were.
void add_columns(const Section& header, const nlohmann::json& levels, const std::vector<bool>& is_category,
                 Signature& signature, SourceTrees& trees) {
  const auto names = header.words("feature_names");
  if (!levels.empty() && std::cmp_not_equal(std::ranges::count(is_category, true), levels.size())) {
    throw InputError(
        "the file does not show which columns its pandas categories belong to; train with every such "
        "column, ordered ones too, in categorical_feature");
  }
  signature.is_matrix = names.front() == "Column_0";
  std::size_t next = 0;
  for (std::size_t i = 0; i < names.size(); ++i) {
    ModelInput column{std::string(names[i]), Storage::float64, {}, false};
    column.is_category = is_category[i];
    for (const auto& level : is_category[i] && !levels.empty() ? levels.at(next++) : nlohmann::json::array()) {
      if (level.is_string()) column.storage = Storage::text;
      column.levels.push_back(level.is_string()
                                  ? level.get<std::string>()
                                  : spell(level.is_boolean() ? (level == true ? 1 : 0) : level.get<double>()));
    }
    add_tree_column(std::move(column), signature, trees);
  }
}

/// A category's `feature_infos` lists its codes, where a number's is a range. One that was of no use says "none", and
/// then only the parameters tell.
std::vector<bool> find_categories(const Section& header, std::string_view parameter) {
  const auto infos = header.words("feature_infos");
  limits::kColumns.check(infos.size());
  if (infos.empty() || infos.size() != header.words("feature_names").size())
    throw InputError("the features' names and ranges must be as many, and at least one");
  const auto listed = pieces_of(parameter, ',');
  std::vector<bool> is_category;
  for (const std::string_view info : infos) {
    const bool is_listed = std::ranges::count(listed, std::to_string(is_category.size())) > 0;
    is_category.push_back(info == "none" ? is_listed : !info.starts_with('['));
  }
  return is_category;
}

std::vector<double> members_of(const Section& tree, double set) {
  constexpr std::size_t kBits = 32;
  const auto starts = tree.numbers<std::uint32_t>("cat_boundaries", 2);
  if (!(set >= 0 && set + 1 < static_cast<double>(starts.size()))) throw InputError("a set of categories is absent");
  const std::size_t first = starts[static_cast<std::size_t>(set)];
  const std::size_t end = starts[static_cast<std::size_t>(set) + 1];
  const auto words = tree.numbers<std::uint32_t>("cat_threshold", end);
  std::vector<double> members;
  for (std::size_t bit = first * kBits; bit < end * kBits; ++bit) {
    if (((words[bit / kBits] >> (bit % kBits)) & 1U) != 0) members.push_back(static_cast<double>(bit - first * kBits));
  }
  return members;
}

void add_tree(const Section& tree, std::size_t output, double factor, SourceTrees& trees) {
  if (tree.lines.contains("is_linear") && tree.count("is_linear") != 0)
    throw InputError("linear trees are not supported");
  const std::size_t leaves = std::max<std::size_t>(1, tree.count("num_leaves"));
  const std::size_t splits = leaves - 1;
  const std::size_t first = trees.nodes.size();
  const auto values = tree.numbers<double>("leaf_value", leaves);
  const auto features = tree.numbers<std::size_t>("split_feature", splits);
  const auto thresholds = tree.numbers<double>("threshold", splits);
  const auto types = tree.numbers<unsigned>("decision_type", splits);
  const auto lefts = tree.numbers<int>("left_child", splits);
  const auto rights = tree.numbers<int>("right_child", splits);
  const auto child = [&](int code) { return first + (code >= 0 ? code : splits + -(code + 1)); };
  trees.roots.push_back(first);
  for (std::size_t i = 0; i < splits; ++i) {
    // The bits: categorical; default left; then what counts as missing: nothing (NaN is read as 0), zero, or NaN.
    const bool is_set = (types[i] & 1U) != 0;
    const unsigned missing = (types[i] >> 2U) & 3U;
    if (!is_set && missing == 1) throw InputError("zero_as_missing is not supported");
    trees.nodes.push_back({is_set ? SourceTrees::Test::among : SourceTrees::Test::at_most,
                           features[i],
                           thresholds[i],
                           is_set ? members_of(tree, thresholds[i]) : std::vector<double>(),
                           !is_set && (missing == 2 ? (types[i] & 2U) != 0 : thresholds[i] >= 0),
                           child(lefts[i]),
                           child(rights[i]),
                           {}});
  }
  for (std::size_t leaf = 0; leaf < leaves; ++leaf)
    trees.nodes.emplace_back().votes = {{output, factor * values[leaf]}};
}

std::shared_ptr<Model> read(std::string_view text) {
  constexpr std::string_view kLevels = "pandas_categorical:";
  constexpr std::string_view kCategories = "[categorical_feature:";
  std::vector<Section> sections(1);
  nlohmann::json levels;
  std::string_view categories;
  bool ended = false;
  for (const std::string_view line : pieces_of(text, '\n')) {
    if (line.starts_with(kLevels)) {
      guard_json(line.substr(kLevels.size()));
      levels = nlohmann::json::parse(line.substr(kLevels.size()));
    }
    if (line.starts_with(kCategories))
      categories = line.substr(kCategories.size(), line.size() - kCategories.size() - 1);
    ended = ended || line == "end of trees";
    if (ended) continue;
    if (line.starts_with("Tree=")) sections.emplace_back();
    const std::size_t equals = std::min(line.find('='), line.size() - 1);
    sections.back().lines[line == "average_output" ? line : line.substr(0, equals)] = line.substr(equals + 1);
  }
  if (!ended) throw InputError("not a model from LightGBM's save_model, or one that is cut short");

  const Section& header = sections.front();
  const std::size_t outputs = header.count("num_tree_per_iteration");
  const std::size_t count = sections.size() - 1;
  if (outputs == 0 || count < outputs) throw InputError("a class has no tree");
  auto [scores, factor] = scores_of(header);
  if (header.lines.contains("average_output")) factor *= static_cast<double>(outputs) / static_cast<double>(count);
  Outline outline{{}, numbered_classes(outputs), scores};
  SourceTrees trees;
  trees.base.resize(outputs);
  add_columns(header, levels, find_categories(header, categories), outline.signature, trees);
  for (std::size_t t = 0; t < count; ++t) add_tree(sections[t + 1], t % outputs, factor, trees);
  return std::make_shared<TreeModel>(std::move(outline), std::move(trees));
}

}  // namespace
}  // namespace lightgbm_import

std::shared_ptr<Model> import_lightgbm(std::string_view text) {
  try {
    return lightgbm_import::read(text);
  } catch (const nlohmann::json::exception& error) {
    throw InputError(fmt::format("the line \"pandas_categorical:\" is damaged: {}", error.what()));
  }
}

}  // namespace elsewise
