#include "methods/search/search.h"

#include <functional>

#include "methods/local/stepwise.h"
#include "methods/search/runs.h"
#include "methods/trees/tree_search.h"
#include "model/network/bound_network.h"
#include "model/trees/bound_trees.h"

namespace elsewise {
namespace {

constexpr std::size_t kCallbackDataStarts = 3;
/// Climbs without gain before the search of a callback ends.
constexpr std::size_t kCallbackPatience = 6;

/// A callback may be smooth or made of steps, so both searches get their turn.
std::optional<Point> search_callback(Problem& problem, const std::optional<Point>& hint) {
  SampledStops stops(problem);
  Stepwise stepwise(problem, stops, hint.has_value());
  const auto sloped = search_slices(problem, hint);
  if (sloped) stepwise.climb(*sloped);
  if (problem.domain().contains(problem.domain().row)) stepwise.climb(problem.domain().row);
  if (hint || !stepwise.best()) stepwise.start_from_data(kCallbackDataStarts);
  stepwise.improve(kCallbackPatience);
  stepwise.refine();
  return stepwise.best();
}

}  // namespace

Proposal search(Problem& problem) {
  const BoundModel& model = problem.decision().model;
  if (model.lone<BoundTrees>() != nullptr) return search_trees(problem);
  return search_twice(problem, std::bind_front(model.lone<BoundNetwork>() != nullptr ? search_slices : search_callback,
                                               std::ref(problem)));
}

}  // namespace elsewise
