#include "methods/shared/polish.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

namespace elsewise {
namespace {

/// Digits kept of a number's allowed range, or of ten times its change if that is less; fewest first.
constexpr std::array kDigits{6, 7, 9};
/// Shares by which the other changes may grow, to replace one that only paid for the safe margin.
constexpr std::array kStretches{1e-5, 1e-4, 1e-3, 4e-3};

/// Rounds a fraction away from the row, which is nearly always further into the accepted side.
double with_digits(const Axis& axis, double value, int digits) {
  if (axis.step > 0 || value == axis.own || value == axis.low || value == axis.high) return value;
  const double size = std::min(axis.high - axis.low, 10 * std::abs(value - axis.own));
  const int places = std::max(0, digits - static_cast<int>(std::ceil(std::log10(size))));
  double near = round_to_places(value, places);
  if ((near - value) * (value - axis.own) < 0 && near != axis.tidy(value)) {
    near = round_to_places(near + std::copysign(std::pow(10.0, -places), value - axis.own), places);
  }
  return std::clamp(near, axis.low, axis.high);
}

void shorten(Problem& problem, Point& point) {
  const auto& axes = problem.domain().axes;
  for (const int digits : kDigits) {
    Point rounded = point;
    for (std::size_t i = 0; i < axes.size(); ++i) rounded.numbers[i] = with_digits(axes[i], point.numbers[i], digits);
    if (rounded == point) return;
    if (problem.is_valid(rounded)) {
      point = std::move(rounded);
      return;
    }
  }
}

/// Lengthens the continuous changes of a point that the model only just accepts, until the gate would.
bool stretch(Problem& problem, Point& point) {
  const auto& axes = problem.domain().axes;
  for (const double share : kStretches) {
    Point longer = point;
    for (std::size_t i = 0; i < axes.size(); ++i) {
      if (axes[i].step == 0)
        longer.numbers[i] = axes[i].snap(point.numbers[i] + share * (point.numbers[i] - axes[i].own));
    }
    if (problem.is_valid(longer)) {
      point = std::move(longer);
      shorten(problem, point);
      return true;
    }
  }
  return false;
}

/// Undoes the costliest change that is not needed. False if all are.
bool undo_one(Problem& problem, Point& point) {
  const Domain& domain = problem.domain();
  std::vector<Point> undone;
  for (const std::size_t feature : domain.changed_features(point)) {
    domain.undo(undone.emplace_back(point), feature);
    if (!domain.contains(undone.back())) undone.pop_back();
  }
  std::ranges::stable_sort(undone, std::less{}, [&](const Point& other) { return domain.distance(other); });
  std::vector<double> clearances(undone.size());
  problem.clearances(undone, clearances);
  for (std::size_t i = 0; i < undone.size(); ++i) {
    // Rounding may hide a positive margin, so this looks a little below zero too.
    const bool nearly = clearances[i] > -1.2 * problem.needed_margin();
    if (!nearly || !problem.plausible(undone[i]) || (clearances[i] < 0 && !stretch(problem, undone[i]))) continue;
    point = std::move(undone[i]);
    return true;
  }
  return false;
}

}  // namespace

double shortened(const Axis& axis, double value) { return with_digits(axis, value, kDigits.front()); }

Proposal polished(Problem& problem, Proposal proposal, bool undo_changes) {
  if (proposal.candidates.empty()) return proposal;
  Point point = proposal.candidates.front();
  shorten(problem, point);
  while (undo_changes && undo_one(problem, point)) {
  }
  if (point != proposal.candidates.front()) proposal.candidates.insert(proposal.candidates.begin(), std::move(point));
  return proposal;
}

}  // namespace elsewise
