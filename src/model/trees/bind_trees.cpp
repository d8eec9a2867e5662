#include "model/trees/bind_trees.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

namespace elsewise {
namespace {

class TreeBinder {
 public:
  TreeBinder(const SourceTrees& source, const Binding& binding)
      : source_(source), binding_(binding), space_(binding.space()), by_level_(source.inputs.size()) {}

  Trees run() {
    trees_.base = source_.base;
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

  /// `value` is what the node's Map gives.
  static bool passes(const SourceTrees::Node& node, double value) {
    if (std::isnan(value)) return node.missing_goes_left;
    if (node.test == Test::among) return std::ranges::count(node.members, value) > 0;
    return node.test == Test::below ? value < node.threshold : value <= node.threshold;
  }

  /// The last value of a number that a test treats like the lowest, and whether that passes.
  std::pair<double, bool> cut_of(const SourceTrees::Node& node) {
    const auto [known, is_new] = cuts_.try_emplace({node.input, node.test, node.threshold});
    if (!is_new) return known->second;
    const Map& map = source_.inputs[node.input];
    const Storage storage = binding_.storage(map);
    const auto test = [&](double value) { return passes(node, through(map.steps, as_stored(value, storage))); };
    const double cut = last_alike(kAllFloats, test);
    if (cut < kAllFloats.high) {
      trees_.cuts[binding_.feature(map)].push_back(cut);
      const auto is_rounding = [](const Step& step) { return step.kind == Step::Kind::to_float; };
      if (!std::ranges::all_of(map.steps, is_rounding)) trees_.is_plain_float[binding_.feature(map)] = false;
    }
    return known->second = {cut, test(kAllFloats.low)};
  }

  int add(std::size_t from) {
    const SourceTrees::Node& node = source_.nodes[from];
    if (node.test == Test::leaf) return add_leaf(node);
    const Map& map = source_.inputs[node.input];
    const std::size_t feature = binding_.feature(map);
    const auto only = [&](bool left) { return add(left ? node.left : node.right); };
    if (binding_.is_missing(map)) return only(passes(node, binding_.when_missing(map)));

    Trees::Node made{static_cast<int>(feature), static_cast<int>(trees_.goes_left.size())};
    bool keeps_sides = true;
    if (feature < space_.numbers.size()) {
      std::tie(made.cut, keeps_sides) = cut_of(node);
      if (made.cut == kAllFloats.high) return only(keeps_sides);
    } else {
      if (by_level_[node.input].empty()) by_level_[node.input] = binding_.by_level(map);
      for (const double value : by_level_[node.input]) trees_.goes_left.push_back(passes(node, value) ? 1 : 0);
    }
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
    for (const auto& vote : node.votes) trees_.values[first + vote.output] += vote.value;
    trees_.nodes.push_back({-1, static_cast<int>(first)});
    return static_cast<int>(trees_.nodes.size() - 1);
  }

  const SourceTrees& source_;
  const Binding& binding_;
  const Space& space_;
  std::vector<std::vector<double>> by_level_;  ///< By input of the trees, once it is needed.
  std::map<std::tuple<std::size_t, Test, double>, std::pair<double, bool>> cuts_;
  Trees trees_;
};

}  // namespace

Trees bind_trees(const SourceTrees& source, const Binding& binding) { return TreeBinder(source, binding).run(); }

}  // namespace elsewise
