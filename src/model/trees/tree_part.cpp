#include "model/trees/tree_part.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "elsewise/error.h"
#include "model/trees/bind_trees.h"
#include "model/trees/bound_trees.h"
#include "table/limits.h"

namespace elsewise {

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

TreePart::TreePart(SourceTrees trees, Signature& signature) : trees_(std::move(trees)) {
  trees_.check();
  for (const SourceTrees::Node& node : trees_.nodes) {
    if (node.test == SourceTrees::Test::among) signature.inputs[trees_.inputs[node.input].input].is_category = true;
  }
}

std::vector<std::string> TreePart::describe() const {
  const auto leaves = std::ranges::count(trees_.nodes, SourceTrees::Test::leaf, &SourceTrees::Node::test);
  return {fmt::format("{} tree{}, {} leaves in all", trees_.roots.size(), trees_.roots.size() == 1 ? "" : "s", leaves)};
}

std::unique_ptr<BoundPart> TreePart::bind(const Binding& binding) const {
  return std::make_unique<BoundTrees>(bind_trees(trees_, binding), binding.data());
}

std::shared_ptr<Model> tree_model(Outline outline, SourceTrees trees) {
  const auto part = std::make_shared<TreePart>(std::move(trees), outline.signature);
  return std::make_shared<Model>(std::move(outline), part);
}

}  // namespace elsewise
