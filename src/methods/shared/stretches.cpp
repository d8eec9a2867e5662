#include "methods/shared/stretches.h"

#include <algorithm>
#include <array>

namespace elsewise {
namespace {

/// Of a move.
constexpr std::array kShares{0.004, 0.015, 0.04, 0.07, 0.1, 0.15, 0.22, 0.33, 0.5, 1.0, 2.0};

}  // namespace

std::vector<Point> stretches_of(const Domain& domain, const Point& point) {
  std::vector<std::size_t> moved = domain.changed_features(point);
  std::erase_if(moved, [&](std::size_t feature) { return feature >= domain.axes.size(); });
  std::vector<Point> all;
  for (const double share : kShares) {
    Point together = point;
    for (const std::size_t i : moved) {
      const Axis& axis = domain.axes[i];
      const double aim = point.numbers[i] + share * (point.numbers[i] - axis.own);
      together.numbers[i] =
          std::clamp(axis.tidy(aim > axis.own ? axis.above(aim) : axis.below(aim)), axis.low, axis.high);
      if (moved.size() <= kFewMoves) all.emplace_back(point).take(together, i);
    }
    all.push_back(std::move(together));
  }
  std::erase_if(all, [&](const Point& longer) { return longer == point || !domain.contains(longer); });
  std::ranges::stable_sort(all, std::less{}, [&](const Point& longer) { return domain.distance(longer); });
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

}  // namespace elsewise
