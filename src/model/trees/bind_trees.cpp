#include "model/trees/bind_trees.h"

#include <algorithm>
#include <array>
#include <functional>
#include <unordered_map>
#include <utility>

#include "table/limits.h"

namespace elsewise {
namespace {

class TreeBinder {
 public:
  TreeBinder(const SourceTrees& source, const Binding& binding)
      : source_(source), binding_(binding), space_(binding.space()), known_(source.inputs.size()) {}

  Trees run() {
    trees_.base = source_.base;
    trees_.nodes.reserve(source_.nodes.size());
    trees_.values.reserve((source_.nodes.size() + source_.roots.size()) / 2 * source_.base.size());
    trees_.cuts.resize(space_.numbers.size());
    for (const Number& number : space_.numbers) trees_.is_plain_float.push_back(number.storage == Storage::float32);
    for (const std::size_t root : source_.roots) trees_.roots.push_back(add(root));
    for (auto& cuts : trees_.cuts) {
      std::ranges::sort(cuts);
      cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
    }
    for (Trees::Node& node : trees_.nodes) {
      if (node.is_leaf() || !trees_.is_number(node)) continue;
      const auto& cuts = trees_.cuts[node.feature];
      node.index = static_cast<int>(std::ranges::lower_bound(cuts, node.cut) - cuts.begin());
    }
    return std::move(trees_);
  }

 private:
  using Test = SourceTrees::Test;

  /// How a test on some input parts the values of its feature.
  struct Split {
    double cut = 0;           ///< The last value of a number that is treated like the lowest.
    bool keeps_sides = true;  ///< Whether that passes.
    int index = 0;            ///< For a category, where its levels start in `goes_left`.
  };
  /// What is worked out once for an input.
  struct Known {
    std::vector<double> by_level;
    /// By threshold, for each way to treat the threshold itself and NaN.
    std::array<std::unordered_map<double, Split>, 4> splits;
  };

  Split split_number(const SourceTrees::Node& node) {
    const Map& map = source_.inputs[node.input];
    const Storage storage = binding_.storage(map);
    const auto test = [&](double value) { return source_.passes(node, through(map.steps, as_stored(value, storage))); };
    const double cut = last_alike(kAllFloats, std::cref(test));
    if (cut < kAllFloats.high) {
      trees_.cuts[binding_.feature(map)].push_back(cut);
      const auto is_rounding = [](const Step& step) { return step.kind == Step::Kind::to_float; };
      if (!std::ranges::all_of(map.steps, is_rounding)) trees_.is_plain_float[binding_.feature(map)] = false;
    }
    return {cut, test(kAllFloats.low)};
  }

  Split split_levels(const SourceTrees::Node& node) {
    std::vector<double>& by_level = known_[node.input].by_level;
    if (by_level.empty()) by_level = binding_.by_level(source_.inputs[node.input]);
    limits::kLevelTests.check(trees_.goes_left.size() + by_level.size());
    const Split split{.index = static_cast<int>(trees_.goes_left.size())};
    for (const double value : by_level) trees_.goes_left.push_back(source_.passes(node, value) ? 1 : 0);
    return split;
  }

  Split split_of(const SourceTrees::Node& node, bool is_number) {
    if (node.test == Test::among) return split_levels(node);
    auto& splits = known_[node.input].splits.at((node.test == Test::below ? 2 : 0) + (node.missing_goes_left ? 1 : 0));
    const auto [found, is_new] = splits.try_emplace(node.threshold);
    if (is_new) found->second = is_number ? split_number(node) : split_levels(node);
    return found->second;
  }

  int add(std::size_t from) {
    const SourceTrees::Node& node = source_.nodes[from];
    if (node.test == Test::leaf) return add_leaf(node);
    const Map& map = source_.inputs[node.input];
    const std::size_t feature = binding_.feature(map);
    const auto only = [&](bool left) { return add(left ? node.left : node.right); };
    if (binding_.is_missing(map)) return only(source_.passes(node, binding_.when_missing(map)));

    const auto [cut, keeps_sides, index] = split_of(node, feature < space_.numbers.size());
    if (cut == kAllFloats.high) return only(keeps_sides);
    Trees::Node made{.feature = static_cast<int>(feature), .index = index, .cut = cut};
    const auto place = static_cast<int>(trees_.nodes.size());
    trees_.nodes.emplace_back();
    made.left = only(keeps_sides);
    made.right = only(!keeps_sides);
    trees_.nodes[place] = made;
    return place;
  }

  int add_leaf(const SourceTrees::Node& node) {
    const std::size_t first = trees_.values.size();
    trees_.values.resize(first + trees_.outputs());
    for (const auto& vote : source_.votes_of(node)) trees_.values[first + vote.output] += vote.value;
    trees_.nodes.push_back({-1, static_cast<int>(first)});
    return static_cast<int>(trees_.nodes.size() - 1);
  }

  const SourceTrees& source_;
  const Binding& binding_;
  const Space& space_;
  std::vector<Known> known_;  ///< By input of the trees.
  Trees trees_;
};

}  // namespace

Trees bind_trees(const SourceTrees& source, const Binding& binding) { return TreeBinder(source, binding).run(); }

}  // namespace elsewise
