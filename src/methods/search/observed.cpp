#include "methods/search/observed.h"

#include <utility>

#include "methods/shared/nearest_rows.h"

namespace elsewise {
namespace {

/// The gate all but always takes the first.
constexpr std::size_t kCandidates = 2;

}  // namespace

Proposal observed(Problem& problem) {
  const Domain& domain = problem.domain();
  NearestRows rows(problem.decision(), domain);
  std::vector<Point> found;
  Point point;
  while (rows.left() > 0 && found.size() < kCandidates && !problem.out_of_time()) {
    rows.take(point);
    // The rows were scored as they are, which says little if a cell stays missing.
    if (problem.is_valid(point)) found.push_back(point);
  }
  return {std::move(found), 0, {}};
}

}  // namespace elsewise
