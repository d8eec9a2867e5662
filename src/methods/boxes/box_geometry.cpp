#include "methods/boxes/box_geometry.h"

#include <algorithm>
#include <cmath>

namespace elsewise {
namespace {

/// The solvers take a tiny coefficient for zero, so their verdict is used only where costs and widths are this close.
constexpr double kWidestScale = 1e5;
/// Each link is loosened by twice its slack and this share of the largest moves. That is well past what the gate
/// allows, so a point on the loosened link does not pass for an answer.
constexpr double kLinkSlack = 1e-11;

}  // namespace

BoxGeometry::BoxGeometry(Problem& problem)
    : problem_(problem), limits_(problem.domain()), local_(problem.domain()), relaxation_(local_) {
  if (problem.has_lof_limit()) lof_bound_.emplace(*problem.decision().density, problem.workspace().density);
  for (LinearLimit& link : local_.links) {
    double size = 0;
    for (std::size_t i = 0; i < link.factors.size(); ++i) {
      const Axis& axis = local_.axes[i];
      size += std::abs(link.factors[i]) * (std::abs(axis.low - axis.own) + std::abs(axis.high - axis.own));
    }
    link.low -= 2 * link.slack + kLinkSlack * size;
    link.high += 2 * link.slack + kLinkSlack * size;
  }
}

const Domain& BoxGeometry::load(const Box& box) {
  for (std::size_t i = 0; i < box.sides.size(); ++i) {
    local_.axes[i].low = box.sides[i].low;
    local_.axes[i].high = box.sides[i].high;
  }
  return local_;
}

bool BoxGeometry::is_well_scaled() const {
  double cheapest = kInfinity;
  double dearest = 0;
  for (std::size_t i = 0; i < local_.axes.size(); ++i) {
    const Axis& axis = local_.axes[i];
    const double range = problem_.decision().space.numbers[i].range();
    if (axis.is_fixed()) continue;
    cheapest = std::min(cheapest, axis.least_rate() * range);
    dearest = std::max(dearest, std::max(axis.up, axis.down) * std::max(range, axis.high - axis.low));
  }
  return dearest <= kWidestScale * cheapest;
}

bool BoxGeometry::project(Box& box, std::span<const LinearBound> cuts, double radius) {
  load(box);
  limits_.nearest(box, nearest_);
  if (!is_well_scaled()) return true;
  relaxation_.build({nearest_});
  for (const LinearBound& cut : cuts)
    relaxation_.add_row(cut.slopes, 1, -cut.constant - rounding_of_dot(cut.slopes, nearest_.numbers));
  solver_.start(relaxation_.program());
  const Outcome outcome = solver_.solve(relaxation_.program(), kInfinity);
  if (outcome != Outcome::solved) return outcome != Outcome::infeasible;
  relaxation_.read_point(solver_.point(), nearest_);
  // The projection was rounded to doubles, which may be far apart beside the range.
  double slack = kProjectionSlack;
  for (std::size_t i = 0; i < local_.axes.size(); ++i) {
    const Axis& axis = local_.axes[i];
    if (!axis.is_fixed()) slack += kDoubleSpacing / 2 * std::abs(nearest_.numbers[i]) * std::max(axis.up, axis.down);
  }
  const double distance = std::max(0.0, relaxation_.least_distance(local_.distance(nearest_)) - slack);
  box.bound = std::max(box.bound, distance);
  if (local_.norm == Norm::two && distance < radius && radius < kInfinity) {
    // The projection is optimal over a convex set, so a squared distance grows by the square of any step from it.
    const double reach = std::sqrt(radius * radius - distance * distance) + slack;
    if (!box.ball || reach < box.ball->radius) box.ball = Ball{nearest_.numbers, reach, true};
  }
  return true;
}

bool BoxGeometry::is_implausible(const Box& box) {
  if (!lof_bound_) return false;
  load(box);
  const Point centre = box.centre();
  return !problem_.plausible(centre) && !problem_.within_limit(lof_bound_->least(local_.axes, centre));
}

}  // namespace elsewise
