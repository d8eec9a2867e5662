#include "problem/problem.h"

#include <algorithm>

namespace elsewise {
namespace {

/// Methods aim above the gate's margin, which varies from point to point, as does the error of the fast scores.
constexpr double kAimFactor = 2;
/// With one neighbour the LOF is never below 1, so a limit of 1 leaves room for rounding only.
constexpr double kLofTolerance = 1e-9;

}  // namespace

void Problem::allow_for(double safe_margin) { needed_margin_ = std::max(needed_margin_, kAimFactor * safe_margin); }

void Problem::clearances(std::span<const Point> points, std::span<double> results) {
  const std::size_t outputs = workspace_.weights.size();
  for (std::size_t first = 0; first < points.size(); first += Scorer::kBatch) {
    const auto batch = points.subspan(first, std::min(Scorer::kBatch, points.size() - first));
    workspace_.scorer->score(batch, workspace_.scores);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      results[first + i] =
          goal_.target.margin(std::span(workspace_.scores).subspan(i * outputs, outputs)) - needed_margin();
    }
  }
  work_ += points.size();
}

double Problem::clearance(const Point& point) {
  double result = 0;
  clearances({&point, 1}, {&result, 1});
  return result;
}

double Problem::clearance(const Point& point, std::span<double> slopes) {
  workspace_.scorer->score({&point, 1}, workspace_.scores);
  const double margin =
      goal_.target.margin(std::span(workspace_.scores).first(workspace_.weights.size()), workspace_.weights);
  workspace_.scorer->gradient(0, workspace_.weights, slopes);
  work_ += 2;
  return margin - needed_margin();
}

std::span<const double> Problem::exact_scores(const Point& point) {
  const auto scores = std::span(workspace_.scores).first(workspace_.weights.size());
  workspace_.scorer->score_exactly(point, scores);
  return scores;
}

double Problem::lof(const Point& point, std::span<double> slopes) {
  ++work_;
  return goal_.density->lof(point, workspace_.density, slopes);
}

double Problem::lof_ceiling() const { return lof_max_ * (1 + kLofTolerance); }

}  // namespace elsewise
