#include "model/trees/bind_trees.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

namespace elsewise {
namespace {

/// Doubles and integers in the same order; it is its own inverse.
std::int64_t mirror(std::int64_t bits) { return bits < 0 ? std::numeric_limits<std::int64_t>::min() - bits : bits; }

class TreeBinder {
 public:
  TreeBinder(const SourceTrees& source, const Signature& signature, const Space& space,
             std::span<const std::size_t> missing)
      : source_(source),
        signature_(signature),
        space_(space),
        missing_(missing),
        features_(space.features_by_input()) {}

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

  [[nodiscard]] bool passes(const SourceTrees::Node& node, double value) const {
    for (const Step& step : source_.inputs[node.input].steps) value = step.apply(value);
    if (std::isnan(value)) return node.missing_goes_left;
    if (node.test == Test::among) return std::ranges::count(node.members, value) > 0;
    return node.test == Test::below ? value < node.threshold : value <= node.threshold;
  }

  /// Every step is monotone, so bisection finds the last double that the test treats like the lowest.
  double cut_of(const SourceTrees::Node& node, Storage storage) {
    const auto [known, is_new] = cuts_.try_emplace({node.input, node.test, node.threshold});
    if (!is_new) return known->second;
    const auto at = [](std::int64_t place) { return std::bit_cast<double>(mirror(place)); };
    std::int64_t high = mirror(std::bit_cast<std::int64_t>(kLargest));
    std::int64_t low = -high;
    const bool lowest_passes = passes(node, -kLargest);
    while (low + 1 < high) {
      const std::int64_t middle = std::midpoint(low, high);
      (passes(node, as_stored(at(middle), storage)) == lowest_passes ? low : high) = middle;
    }
    return known->second = at(low);
  }

  int add(std::size_t from) {
    const SourceTrees::Node& node = source_.nodes[from];
    if (node.test == Test::leaf) return add_leaf(node);
    const SourceTrees::Input& input = source_.inputs[node.input];
    const std::size_t feature = features_[input.wire.input];
    const Storage storage = signature_.inputs[input.wire.input].storage;
    const auto only = [&](bool left) { return add(left ? node.left : node.right); };
    if (std::ranges::count(missing_, feature) > 0) return only(passes(node, input.wire.without(space_, feature)));

    Trees::Node made{static_cast<int>(feature), static_cast<int>(trees_.goes_left.size())};
    bool keeps_sides = true;
    if (feature < space_.numbers.size()) {
      keeps_sides = passes(node, -kLargest);
      if (keeps_sides == passes(node, kLargest)) return only(keeps_sides);
      trees_.cuts[feature].push_back(made.cut = cut_of(node, storage));
      const auto is_rounding = [](const Step& step) { return step.kind == Step::Kind::to_float; };
      if (!std::ranges::all_of(input.steps, is_rounding)) trees_.is_plain_float[feature] = false;
    } else {
      const Category& category = space_.categories[feature - space_.numbers.size()];
      for (const Level& level : category.levels) {
        trees_.goes_left.push_back(passes(node, input.wire.at(category, level, storage)) ? 1 : 0);
      }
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

  static constexpr double kLargest = std::numeric_limits<float>::max();

  const SourceTrees& source_;
  const Signature& signature_;
  const Space& space_;
  std::span<const std::size_t> missing_;
  std::vector<std::size_t> features_;
  std::map<std::tuple<std::size_t, Test, double>, double> cuts_;
  Trees trees_;
};

}  // namespace

Trees bind_trees(const SourceTrees& source, const Signature& signature, const Space& space,
                 std::span<const std::size_t> missing) {
  return TreeBinder(source, signature, space, missing).run();
}

}  // namespace elsewise
