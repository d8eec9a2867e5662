#include "model/trees/source_trees.h"

#include <cmath>
#include <utility>

#include "elsewise/error.h"
#include "table/limits.h"

namespace elsewise {
namespace {

template <class T>
void set_entries(SourceTrees::Node& node, std::vector<T>& all, std::span<const T> given) {
  limits::kTreeValues.check(all.size() + given.size());
  node.first = SourceTrees::place(all.size());
  node.count = SourceTrees::place(given.size());
  all.insert(all.end(), given.begin(), given.end());
}

/// Checks the tree below a root, and returns its depth. A condition's depth counts at each node that asks it.
std::size_t checked_depth(const SourceTrees& trees, std::size_t root, std::span<const std::size_t> of_conditions,
                          std::vector<bool>& seen) {
  std::size_t deepest = 0;
  std::vector<std::pair<std::size_t, std::size_t>> open{{root, 0}};
  while (!open.empty()) {
    auto [at, depth] = open.back();
    open.pop_back();
    if (at >= trees.nodes.size() || seen[at])
      throw InputError("a tree has a cycle, a shared node, or a child that is absent");
    limits::kTreeDepth.check(depth);
    seen[at] = true;
    deepest = std::max(deepest, depth);
    const SourceTrees::Node& node = trees.nodes[at];
    if (node.test == SourceTrees::Test::condition) {
      if (node.first >= of_conditions.size()) throw InputError("a node asks a condition that it cannot have");
      depth += of_conditions[node.first];
    }
    if (!node.is_leaf()) open.insert(open.end(), {{node.left, depth + 1}, {node.right, depth + 1}});
  }
  return deepest;
}

}  // namespace

bool SourceTrees::has_combinations() const {
  return std::ranges::any_of(conditions, [&](std::size_t root) {
    const Node& node = nodes[root];
    return !node.is_leaf() && (!nodes[node.left].is_leaf() || !nodes[node.right].is_leaf());
  });
}

void SourceTrees::set_votes(Node& node, std::span<const Vote> given) {
  node.test = Test::leaf;
  set_entries(node, votes, given);
}

void SourceTrees::set_members(Node& node, std::span<const double> given) {
  node.test = Test::among;
  node.threshold = 0;
  set_entries(node, members, given);
}

SourceTrees::Place SourceTrees::add_leaf(std::span<const Vote> given) {
  set_votes(nodes.emplace_back(), given);
  return place(nodes.size() - 1);
}

void SourceTrees::append(SourceTrees more) {
  if (base.empty()) {
    *this = std::move(more);
    return;
  }
  limits::kTreeValues.check(std::max(
      {nodes.size() + more.nodes.size(), votes.size() + more.votes.size(), members.size() + more.members.size()}));
  const Place first = place(nodes.size());
  for (const std::size_t root : more.roots) roots.push_back(first + root);
  for (Node node : more.nodes) {
    node.input += place(inputs.size());
    node.left += first;
    node.right += first;
    const std::size_t entries = node.is_leaf() ? votes.size() : members.size();
    node.first += place(node.test == Test::condition ? conditions.size() : entries);
    nodes.push_back(node);
  }
  for (const std::size_t root : more.conditions) conditions.push_back(first + root);
  for (const Vote& vote : more.votes) votes.push_back({base.size() + vote.output, vote.value});
  members.insert(members.end(), more.members.begin(), more.members.end());
  inputs.insert(inputs.end(), more.inputs.begin(), more.inputs.end());
  base.insert(base.end(), more.base.begin(), more.base.end());
}

void SourceTrees::combine_outputs(std::span<const LinearForm> forms) {
  std::vector<std::vector<Vote>> factors(base.size());
  const std::vector<double> old_base = std::exchange(base, {});
  for (const auto& [weights, offset] : forms) {
    double& total = base.emplace_back(offset);
    for (std::size_t old = 0; old < old_base.size(); ++old) {
      total += weights[old] * old_base[old];
      if (weights[old] != 0) factors[old].push_back({base.size() - 1, weights[old]});
    }
  }
  const std::vector<Vote> old_votes = std::exchange(votes, {});
  std::vector<Vote> own;
  for (Node& node : nodes) {
    if (!node.is_leaf()) continue;
    own.clear();
    for (const Vote& vote : std::span(old_votes).subspan(node.first, node.count)) {
      for (const auto& [output, factor] : factors[vote.output]) own.push_back({output, factor * vote.value});
    }
    set_votes(node, own);
  }
}

void SourceTrees::check() const {
  const auto require_finite = [](double value) {
    if (!fits_float(value)) throw InputError("a leaf or base value is not finite");
  };
  if (base.empty()) throw InputError("the trees have no output");
  limits::kClasses.check(base.size());
  limits::kTreeValues.check(nodes.size() * base.size());
  std::ranges::for_each(base, require_finite);
  std::vector<bool> seen(nodes.size());
  std::vector<std::size_t> depths;
  depths.reserve(conditions.size());
  for (const std::size_t root : conditions) depths.push_back(checked_depth(*this, root, {}, seen));
  for (const std::size_t root : roots) checked_depth(*this, root, depths, seen);
  for (const Node& node : nodes) {
    for (const Vote& vote : votes_of(node)) {
      require_finite(vote.value);
      if (vote.output >= base.size()) throw InputError("a leaf votes for an output that the model does not have");
    }
    if (!node.tests_input()) continue;
    if (node.input >= inputs.size()) throw InputError("a tree tests a feature that the model does not have");
    if (std::isnan(node.threshold)) throw InputError("a tree's threshold is not a number");
  }
}

}  // namespace elsewise
