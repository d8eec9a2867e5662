#include "methods/live/live.h"

#include <algorithm>
#include <limits>
#include <unordered_set>
#include <utility>

#include "methods/live/polytope_solver.h"
#include "methods/polish.h"
#include "model/pieces.h"

namespace elsewise {
namespace {

/// Nodes for one polytope, unless a time limit ends the work instead.
constexpr std::size_t kPolytopeNodes = 20'000;
/// Polytopes that the rules may leave empty, for each that is asked for.
constexpr std::size_t kEmptyPolytopes = 20;

using RankedRow = std::pair<Distance, std::uint32_t>;

/// The accepted rows with their distances. A level that the rules forbid counts as a costly change, since the row's
/// polytope may still reach an allowed one.
std::vector<RankedRow> rank_rows(const Problem& problem) {
  Domain domain = problem.domain();
  for (Choice& choice : domain.choices) std::ranges::replace(choice.length, kInfinity, 4 * level_distance(domain.norm));
  const Dataset& data = problem.goal().data;
  std::vector<RankedRow> rows;
  for (const std::uint32_t row : problem.goal().accepted_rows) {
    if (data.complete(row)) rows.emplace_back(domain.distance(data.numbers(row), data.levels(row)), row);
  }
  return rows;
}

}  // namespace

Proposal live(Problem& problem, std::optional<int> polytopes) {
  const Domain& domain = problem.domain();
  std::vector<RankedRow> rows = rank_rows(problem);
  const auto is_farther = [](const RankedRow& a, const RankedRow& b) { return b < a; };
  std::ranges::make_heap(rows, is_farther);
  std::size_t wanted = polytopes ? static_cast<std::size_t>(*polytopes) : rows.size();
  std::size_t spare = kEmptyPolytopes * wanted;
  const std::size_t nodes = problem.has_deadline() ? std::numeric_limits<std::size_t>::max() : kPolytopeNodes;

  Pieces pieces(problem.goal().model.network(), problem.goal().space);
  Domain open = domain;
  PolytopeSolver solver(problem, open);
  std::unordered_set<std::vector<bool>> seen;
  Proposal proposal;
  Distance best = kNoDistance;
  const auto offer = [&](const Point& point) {
    if (!domain.distance(point).beats(best)) return;
    best = domain.distance(point);
    proposal.candidates.assign({point});
  };

  Point anchor;
  Point point;
  for (; !rows.empty() && wanted > 0 && spare > 0 && !problem.out_of_time(); rows.pop_back()) {
    std::ranges::pop_heap(rows, is_farther);
    problem.goal().data.copy(rows.back().second, anchor);
    if (!seen.insert(pieces.pattern(anchor)).second) continue;
    const bool holds_answer = domain.contains(anchor) && problem.clearance(anchor) >= 0;
    if (holds_answer && domain.distance(anchor).beats(best) && problem.plausible(anchor)) offer(anchor);

    // A solve that stops at the best distance so far cannot tell whether its polytope is empty.
    const bool counts = holds_answer || !polytopes;
    open = counts ? domain.within(best.value) : domain;
    const bool found = solver.solve_piece(pieces.piece(), counts ? best : kNoDistance, nodes, point);
    if (found) offer(point);
    --(counts || found ? wanted : spare);
    if (!solver.was_exhaustive() && !problem.was_cut_short()) {
      proposal.note = "a polytope was not searched to the end; --time-limit replaces the budget";
    }
  }
  // To undo a change may leave the polytopes, and the answer would no longer be the algorithm's.
  return polished(problem, std::move(proposal), false);
}

}  // namespace elsewise
