#include "methods/prove/prove.h"

#include <utility>

#include "methods/prove/branch_and_bound.h"
#include "methods/shared/polish.h"

namespace elsewise {

Proposal prove(Problem& problem, Proposal start, double gap, double reserve) {
  Incumbent best(problem, true);
  if (!start.candidates.empty()) best.offer(start.candidates.front());
  const Distance first = best.distance();
  best.offer_findings();
  problem.findings().bounds.add(problem.domain().caps, start.lower_bound);

  const ProofResult result = branch_and_bound(problem, best, {gap, reserve});
  start.lower_bound = result.bound;
  start.note_end(result.is_finished, result.has_undecided);
  if (!best.point() || !best.distance().beats(first)) return start;
  start.candidates.assign({*best.point()});
  return polished(problem, std::move(start));
}

}  // namespace elsewise
