#include "model/trees/tree_model.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "elsewise/error.h"
#include "model/trees/bind_trees.h"
#include "model/trees/cut_probes.h"
#include "table/limits.h"

namespace elsewise {
namespace {

Outline with_categories(Outline outline, const SourceTrees& trees) {
  trees.check();
  for (const SourceTrees::Node& node : trees.nodes) {
    if (node.test != SourceTrees::Test::among) continue;
    outline.signature.inputs[trees.inputs[node.input].wire.input].is_category = true;
  }
  return outline;
}

class TreeScorer final : public Scorer {
 public:
  explicit TreeScorer(const Trees& trees) : trees_(trees) {}

  void score(std::span<const Point> points, std::span<double> scores) override {
    const std::size_t outputs = trees_.outputs();
    for (std::size_t p = 0; p < points.size(); ++p) std::ranges::copy(trees_.base, &scores[p * outputs]);
    for (const int root : trees_.roots) {
      for (std::size_t p = 0; p < points.size(); ++p) {
        const auto leaf = trees_.scores(trees_.leaf(root, points[p]));
        for (std::size_t o = 0; o < outputs; ++o) scores[p * outputs + o] += leaf[o];
      }
    }
  }

  void gradient(std::span<const double> /*weights*/, std::span<double> slopes) override {
    std::ranges::fill(slopes, 0);
  }

  /// What a sum in float32 does lose, or what roundings of its partial sums usually would, in another order.
  double rounding_error(const Point& point, std::span<const double> exact) override {
    double worst = 0;
    for (std::size_t o = 0; o < exact.size(); ++o) {
      auto sum = static_cast<float>(trees_.base[o]);
      double squares = 0;
      for (const int root : trees_.roots) {
        sum += static_cast<float>(trees_.scores(trees_.leaf(root, point))[o]);
        squares += double{sum} * sum;
      }
      worst =
          std::max({worst, std::abs(sum - exact[o]), std::sqrt(squares) * std::numeric_limits<float>::epsilon() / 2});
    }
    return worst;
  }

  bool is_exact_in_float(const Point& point, double score) override {
    auto sum = static_cast<float>(trees_.base[0]);
    for (const int root : trees_.roots) {
      const double next = sum + trees_.scores(trees_.leaf(root, point))[0];
      if ((sum = static_cast<float>(next)) != next) return false;
    }
    return sum == score;
  }

 private:
  const Trees& trees_;
};

class BoundTrees final : public BoundModel {
 public:
  BoundTrees(Trees trees, const Dataset& data) : trees_(std::move(trees)) {
    TreeScorer scorer(trees_);
    measure_rounding(scorer, trees_.outputs(), data);
  }

  [[nodiscard]] std::size_t outputs() const override { return trees_.outputs(); }
  [[nodiscard]] std::unique_ptr<Scorer> make_scorer() const override { return std::make_unique<TreeScorer>(trees_); }
  [[nodiscard]] const Trees* trees() const override { return &trees_; }
  [[nodiscard]] std::vector<Point> beside_cuts(const Space& space, const Dataset& data) const override {
    return cut_probes(trees_, space, data);
  }
  [[nodiscard]] bool has_cut_within(std::size_t number, double value, double reach) const override {
    const auto cut = std::ranges::lower_bound(trees_.cuts[number], value - reach);
    return cut != trees_.cuts[number].end() && *cut <= value + reach;
  }

 private:
  Trees trees_;
};

}  // namespace

void SourceTrees::check() const {
  const auto require_finite = [](double value) {
    if (!(std::abs(value) <= std::numeric_limits<float>::max())) throw InputError("a leaf or base value is not finite");
  };
  if (base.empty()) throw InputError("the trees have no output");
  limits::kClasses.check(base.size());
  limits::kTreeValues.check(nodes.size() * base.size());
  std::ranges::for_each(base, require_finite);
  std::vector<bool> seen(nodes.size());
  std::vector<std::pair<std::size_t, std::size_t>> open;
  open.reserve(roots.size());
  for (const std::size_t root : roots) open.emplace_back(root, 0);
  while (!open.empty()) {
    const auto [at, depth] = open.back();
    open.pop_back();
    if (at >= nodes.size() || seen[at])
      throw InputError("a tree has a cycle, a shared node, or a child that is absent");
    limits::kTreeDepth.check(depth);
    seen[at] = true;
    if (nodes[at].test != Test::leaf)
      open.insert(open.end(), {{nodes[at].left, depth + 1}, {nodes[at].right, depth + 1}});
  }
  for (const Node& node : nodes) {
    for (const Vote& vote : node.votes) {
      require_finite(vote.value);
      if (vote.output >= base.size()) throw InputError("a leaf votes for an output that the model does not have");
    }
    if (node.test == Test::leaf) continue;
    if (node.input >= inputs.size()) throw InputError("a tree tests a feature that the model does not have");
    if (std::isnan(node.threshold)) throw InputError("a tree's threshold is not a number");
  }
}

TreeModel::TreeModel(Outline outline, SourceTrees trees)
    : Model(with_categories(std::move(outline), trees)), trees_(std::move(trees)) {}

std::vector<std::string> TreeModel::describe() const {
  const auto leaves = std::ranges::count(trees_.nodes, SourceTrees::Test::leaf, &SourceTrees::Node::test);
  return {fmt::format("{} tree{}, {} leaves in all", trees_.roots.size(), trees_.roots.size() == 1 ? "" : "s", leaves)};
}

std::unique_ptr<BoundModel> TreeModel::bind(const Space& space, const Dataset& data,
                                            std::span<const std::size_t> missing) const {
  return std::make_unique<BoundTrees>(bind_trees(trees_, signature(), space, missing), data);
}

}  // namespace elsewise
