#include "methods/search/runs.h"

#include <utility>

#include "methods/local/slice_search.h"
#include "methods/local/slice_waves.h"
#include "methods/shared/polish.h"

namespace elsewise {
namespace {

/// Rounds of probes without gain before the row's own slice is left. Where the LOF limit has multiplied the distance
/// by kHighStakes, an island that was missed would save much, and more rounds are worth their cost.
constexpr std::size_t kPatience = 2;
constexpr std::size_t kHighStakesPatience = 14;
constexpr double kHighStakes = 1.5;

}  // namespace

std::optional<Point> search_slices(Problem& problem, const std::optional<Point>& hint) {
  const bool with_lof = hint.has_value();
  SliceSearch within(problem, hint);
  const auto base = within.base_of(problem.domain().row.levels);
  if (!base) return std::nullopt;
  if (hint) within.try_newton(*hint);
  within.try_newton(*base);
  within.explore(*base, with_lof ? kPatience + 1 : kPatience);
  if (hint && within.best_distance().value > kHighStakes * problem.domain().distance(*hint).value) {
    within.explore(*base, kHighStakesPatience);
  }
  search_other_slices(problem, within, *base, hint ? *hint : within.best().value_or(within.guide()), with_lof);
  within.finish();
  return within.best();
}

Proposal search_twice(Problem& problem, const SearchRun& run) {
  auto best = run(std::nullopt);
  if (best && !problem.plausible(*best)) best = run(best);
  Proposal proposal;
  if (best) proposal.candidates.push_back(std::move(*best));
  return polished(problem, std::move(proposal));
}

}  // namespace elsewise
