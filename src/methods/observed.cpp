#include "methods/observed.h"

#include <algorithm>
#include <utility>

namespace elsewise {
namespace {

/// The gate all but always takes the first.
constexpr std::size_t kCandidates = 2;

}  // namespace

Proposal observed(Problem& problem) {
  const Domain& domain = problem.domain();
  const Dataset& data = problem.goal().data;
  std::vector<std::pair<Distance, std::uint32_t>> rows;
  for (const std::uint32_t row : problem.goal().accepted_rows) {
    const Distance distance = domain.distance(data.numbers(row), data.levels(row));
    if (distance.value < kInfinity && data.complete(row)) rows.emplace_back(distance, row);
  }
  const auto is_farther = [](const auto& a, const auto& b) { return b < a; };
  std::ranges::make_heap(rows, is_farther);
  std::vector<Point> found;
  Point point;
  for (; !rows.empty() && found.size() < kCandidates && !problem.out_of_time(); rows.pop_back()) {
    std::ranges::pop_heap(rows, is_farther);
    data.copy(rows.back().second, point);
    if (domain.contains(point) && problem.plausible(point)) found.push_back(point);
  }
  return {std::move(found), 0, {}};
}

}  // namespace elsewise
