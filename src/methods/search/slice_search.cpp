#include "methods/search/slice_search.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace elsewise {
namespace {

/// Descents stop at these shares of gain: while exploring, and for the answer.
constexpr double kCoarseTolerance = 2e-3;
constexpr double kFineTolerance = 2e-5;
/// A round of probes counts as a gain if it saves this share of the distance.
constexpr double kNotableGain = 0.01;
constexpr std::size_t kNewtonSteps = 8;
constexpr std::size_t kMostRounds = 12;
constexpr std::size_t kProbes = 48;
constexpr std::size_t kWholeGrid = 300;
constexpr std::size_t kElite = 3;
/// A start nearer than this share of its move to an earlier one would end in the same place.
constexpr double kSameBasin = 0.3;

}  // namespace

SliceSearch::SliceSearch(Problem& problem, bool with_lof)
    : problem_(problem),
      domain_(problem.domain()),
      with_lof_(with_lof),
      projector_(domain_),
      descent_(problem, projector_, with_lof),
      probes_(problem, projector_),
      guide_(domain_.row) {}

std::optional<Point> SliceSearch::base_of(std::span<const int> levels) {
  constexpr std::size_t kNodes = 200;
  Point base{domain_.row.numbers, {levels.begin(), levels.end()}};
  if (domain_.contains(base) || projector_.project({base, {}, true, kInfinity, true, kNodes}, base)) return base;
  return std::nullopt;
}

void SliceSearch::offer(const Point& point, const Distance& distance) {
  if (!distance.beats(best_distance_) || !domain_.contains(point)) return;
  best_ = point;
  best_distance_ = distance;
}

void SliceSearch::offer_accepted(const Point& point) {
  const Distance distance = domain_.distance(point);
  if (distance.beats(best_distance_) && (!with_lof_ || problem_.plausible(point))) offer(point, distance);
}

void SliceSearch::try_newton(const Point& base) {
  trial_.point = base;
  descent_.evaluate(trial_, true);
  refine(trial_);
}

void SliceSearch::try_start(Point start) {
  if (probes_.fit(start)) try_newton(start);
}

void SliceSearch::refine(Trial& trial) {
  const bool reached = descent_.reach(trial, kNewtonSteps);
  if (trial.clearance > guide_clearance_ && guide_clearance_ < 0) {
    guide_ = trial.point;
    guide_clearance_ = trial.clearance;
  }
  if (!reached) return;
  offer(trial.point, trial.distance);
  descent_.descend(trial, kCoarseTolerance, best_distance_);
  visited_.push_back(trial.point);
  if (trial.distance.beats(best_distance_) && descent_.settle(trial, best_distance_))
    offer(trial.point, trial.distance);
}

bool SliceSearch::is_visited(const Point& point, const Point& base) const {
  const auto gap = [&](const Point& a, const Point& b) {
    double sum = 0;
    for (std::size_t i = 0; i < a.numbers.size(); ++i) {
      sum = accumulate(Norm::two, sum, (a.numbers[i] - b.numbers[i]) * domain_.axes[i].up);
    }
    return std::sqrt(sum);
  };
  const double near = (with_lof_ ? 0.5 : 1) * kSameBasin * gap(point, base);
  return std::ranges::any_of(
      visited_, [&](const Point& other) { return other.levels == point.levels && gap(point, other) < near; });
}

bool SliceSearch::examine(const Point& base, std::size_t descents) {
  const Distance before = best_distance_;
  const auto points = probes_.points();
  clearances_.resize(points.size());
  problem_.clearances(points, clearances_);
  const double base_clearance = std::min(problem_.clearance(base), -1e-9);
  const Distance floor = domain_.distance(base);

  leads_.clear();
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double clearance = clearances_[i];
    const Distance distance = domain_.distance(points[i]);
    const double move = distance.value > floor.value
                            ? root(domain_.norm, power(domain_.norm, distance.value) - power(domain_.norm, floor.value))
                            : distance.tie - floor.tie;
    // Where the line from the base through the probe would cross the boundary, if the margin were linear on it.
    double promise =
        clearance > base_clearance ? move * base_clearance / (base_clearance - clearance) : 1e6 - clearance;
    if (with_lof_) {
      const double lof = clearance >= 0 ? problem_.lof(points[i]) : 0;
      const double excess = clearance >= 0 ? std::max(1.0, lof / problem_.lof_max()) : 1.3;
      promise = std::max(promise, move) * excess * excess;
      if (clearance >= 0 && problem_.within_limit(lof)) offer(points[i], distance);
    } else if (clearance >= 0) {
      offer(points[i], distance);
    }
    leads_.push_back({promise, i});
  }

  std::ranges::stable_sort(leads_, {}, &Lead::promise);
  elite_.clear();
  for (const Lead& lead : leads_) {
    const Point& point = points[lead.probe];
    if (elite_.size() < kElite) elite_.push_back(point);
    if (descents == 0 || problem_.out_of_time()) continue;
    if (!(best_ && point == *best_) && is_visited(point, base)) continue;
    --descents;
    visited_.push_back(point);
    try_newton(point);
  }
  return best_distance_.beats(before, kNotableGain);
}

void SliceSearch::explore(const Point& base, std::size_t patience) {
  elite_.clear();
  std::size_t idle = 0;
  for (std::size_t round = 0; round < kMostRounds + patience && idle < patience; ++round) {
    if (!domain_.distance(base).beats(best_distance_) || problem_.out_of_time()) return;
    probes_.begin(base, best_distance_);
    if (probes_.add_whole_grid(kWholeGrid)) {
      examine(base, 0);
      return;
    }
    if (round == 0) probes_.add_axis_ends();
    if (round == 0 || (with_lof_ && round == 1)) probes_.add_data_rows(round == 0 ? kProbes / 4 : 2 * kProbes);
    probes_.add_random(kProbes, with_lof_);
    if (with_lof_ || !best_) {
      for (const Point& point : elite_) probes_.add_around(point, 0.15, kProbes / 6);
    }
    idle = examine(base, 2) ? 0 : idle + 1;
  }
}

void SliceSearch::finish() {
  const bool combinatorial = with_lof_ || domain_.has_grid() || !domain_.caps.empty() || domain_.norm == Norm::one;
  for (std::size_t round = 0; round < kMostRounds && best_ && !problem_.out_of_time(); ++round) {
    trial_.point = *best_;
    descent_.evaluate(trial_);
    const std::vector<double> slopes = trial_.accepted.slopes;
    descent_.descend(trial_, domain_.has_grid() ? kCoarseTolerance : kFineTolerance, kNoDistance);
    if (descent_.settle(trial_, best_distance_)) offer(trial_.point, trial_.distance);
    const auto base = base_of(best_->levels);
    if (!combinatorial || !base || !domain_.distance(*base).beats(best_distance_)) return;

    const Distance before = best_distance_;
    probes_.begin(*base, best_distance_);
    if (probes_.add_whole_grid(kWholeGrid)) {
      examine(*base, 0);
      return;
    }
    probes_.add_exchanges(*best_, slopes, kProbes);
    if (with_lof_) probes_.add_around(*best_, 0.1, kProbes);
    examine(*base, 2);
    if (!best_distance_.beats(before, kCoarseTolerance)) return;
  }
}

}  // namespace elsewise
