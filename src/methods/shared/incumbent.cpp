#include "methods/shared/incumbent.h"

#include <algorithm>
#include <vector>

#include "methods/shared/cells.h"

namespace elsewise {

void Incumbent::take(const Point& point, const Distance& distance) {
  point_ = point;
  distance_ = distance;
  problem_.findings().accepted.push_back(point);
}

bool Incumbent::offer(const Point& point) {
  const Domain& domain = problem_.domain();
  if (!domain.contains(point) || !(problem_.clearance(point) >= 0) || (with_lof_ && !problem_.plausible(point)))
    return false;
  if (!survives(point)) return false;
  if (const Distance distance = domain.distance(point); distance.beats(distance_)) take(point, distance);
  return true;
}

void Incumbent::offer_accepted(const Point& point) {
  const Distance distance = problem_.domain().distance(point);
  if (distance.beats(distance_) && (!with_lof_ || problem_.plausible(point))) offer_plausible(point, distance);
}

void Incumbent::offer_plausible(const Point& point, const Distance& distance) {
  if (distance.beats(distance_) && problem_.domain().contains(point) && survives(point)) take(point, distance);
}

void Incumbent::offer_findings() {
  const Domain& domain = problem_.domain();
  const Cells cells(problem_.decision().cuts(), problem_.decision().space, domain);
  std::vector<Point> nearer;
  for (const Point& point : problem_.findings().accepted) {
    if (domain.distance(point).beats(distance_) && domain.caps_hold(point)) cells.settle(nearer.emplace_back(point));
  }
  std::ranges::stable_sort(nearer, std::less{}, [&](const Point& point) { return domain.distance(point); });
  nearer.erase(std::unique(nearer.begin(), nearer.end()), nearer.end());
  for (const Point& point : nearer) {
    if (offer(point)) return;
  }
}

}  // namespace elsewise
