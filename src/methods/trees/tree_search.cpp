#include "methods/trees/tree_search.h"

#include <utility>

#include "methods/local/stepwise.h"
#include "methods/search/runs.h"
#include "methods/trees/tree_prover.h"
#include "methods/trees/tree_stops.h"
#include "model/trees/bound_trees.h"

namespace elsewise {
namespace {

/// Climbs without gain before the search ends.
constexpr std::size_t kTreePatience = 8;
constexpr std::size_t kTreeDataStarts = 3;
/// The branching's work: enough to settle a small ensemble. It gets more while there is no answer at all.
constexpr std::size_t kBranchingWork = 200'000;
constexpr std::size_t kLastResortFactor = 30;

std::optional<Point> climb_trees(Problem& problem, const Cells& cells, const std::optional<Point>& hint) {
  const Domain& domain = problem.domain();
  TreeStops stops(problem, cells);
  Stepwise stepwise(problem, stops, hint.has_value());
  Point base = domain.row;
  domain.snap(base);
  stepwise.climb(hint.value_or(base));
  // Sampling moves several numbers at once, and between the cuts, as links and the LOF limit may need.
  if (hint || !domain.links.empty()) {
    if (auto sampled = search_slices(problem, hint)) {
      cells.settle(*sampled);
      stepwise.climb(*sampled);
    }
  }
  if (hint || !stepwise.best()) stepwise.start_from_data(kTreeDataStarts);
  stepwise.improve(kTreePatience);

  Proposal proposal;
  if (stepwise.best()) proposal.candidates.push_back(*stepwise.best());
  const std::size_t work = kBranchingWork * (stepwise.best() ? 1 : kLastResortFactor);
  proposal = prove_trees(problem, std::move(proposal), {1e-3, 0, work, hint.has_value()});
  if (proposal.candidates.empty()) return std::nullopt;
  return std::move(proposal.candidates.front());
}

}  // namespace

Proposal search_trees(Problem& problem) {
  const Cells cells(problem.decision().model.lone<BoundTrees>()->trees(), problem.decision().space, problem.domain());
  return search_twice(problem, [&](const std::optional<Point>& hint) { return climb_trees(problem, cells, hint); });
}

}  // namespace elsewise
