#include "methods/local/slice_search.h"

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
/// Grids that are scored whole: as a rule, and in the row's own slice when nothing else has given an answer.
constexpr std::size_t kWholeGrid = 300;
constexpr std::size_t kLastResortGrid = 5000;
constexpr std::size_t kElite = 6;
/// How far probes scatter around the hint and around an elite probe, in lengths of its move.
constexpr double kHintSpread = 3;
constexpr double kEliteSpread = 0.4;
/// The plausible set is islands, and finding one matters more than a short move: a probe's promise is its move times
/// this power of its LOF over the limit. A rejected probe, whose LOF is not asked for, counts as far over.
constexpr double kExcessPower = 6;
constexpr double kRejectedExcess = 3;
/// A start nearer than this share of its move to an earlier one would end in the same place.
constexpr double kSameBasin = 0.3;

}  // namespace

SliceSearch::SliceSearch(Problem& problem, std::optional<Point> hint)
    : problem_(problem),
      domain_(problem.domain()),
      hint_(std::move(hint)),
      with_lof_(hint_.has_value()),
      projector_(domain_),
      descent_(problem, projector_, with_lof_),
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
  if (descent_.leads_to(trial, ends_)) return;
  const bool reached = descent_.reach(trial, kNewtonSteps);
  if (trial.clearance > guide_clearance_ && guide_clearance_ < 0) {
    guide_ = trial.point;
    guide_clearance_ = trial.clearance;
  }
  if (!reached) return;
  offer(trial.point, trial.distance);
  if (!descent_.descend(trial, kCoarseTolerance, best_distance_, ends_)) return;
  if (!with_lof_ && !domain_.has_grid()) ends_.push_back(trial.point);
  visited_.push_back(trial.point);
  if (trial.distance.beats(best_distance_) && descent_.settle(trial, best_distance_))
    offer(trial.point, trial.distance);
}

bool SliceSearch::is_near(const Point& point, const Point& other, const Point& base) const {
  const auto gap = [&](const Point& a, const Point& b) {
    double sum = 0;
    for (std::size_t i = 0; i < a.numbers.size(); ++i) {
      sum = accumulate(Norm::two, sum, (a.numbers[i] - b.numbers[i]) * domain_.axes[i].up);
    }
    return std::sqrt(sum);
  };
  return other.levels == point.levels && gap(point, other) < (with_lof_ ? 0.5 : 1) * kSameBasin * gap(point, base);
}

void SliceSearch::update_elite(const Point& base) {
  for (const Lead& lead : std::span(leads_).first(std::min(leads_.size(), 2 * kElite))) {
    elite_.push_back({lead.promise, probes_.points()[lead.probe]});
  }
  std::ranges::stable_sort(elite_, {}, &Elite::promise);
  std::size_t kept = 0;
  for (Elite& candidate : elite_) {
    const auto crowds = [&](const Elite& better) { return is_near(candidate.point, better.point, base); };
    if (kept < kElite && std::ranges::none_of(std::span(elite_).first(kept), crowds))
      std::swap(elite_[kept++], candidate);
  }
  elite_.resize(kept);
}

bool SliceSearch::examine(const Point& base, std::size_t descents) {
  const Distance before = best_distance_;
  const auto points = probes_.points();
  clearances_.resize(points.size());
  problem_.clearances(points, clearances_);
  if (base != scored_base_) std::tie(scored_base_, base_clearance_) = std::pair(base, problem_.clearance(base));
  const double base_clearance = std::min(base_clearance_, -1e-9);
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
      const double excess = clearance >= 0 ? std::max(1.0, lof / problem_.lof_max()) : kRejectedExcess;
      promise = std::max(promise, move) * std::pow(excess, kExcessPower);
      if (clearance >= 0 && problem_.within_limit(lof)) offer(points[i], distance);
    } else if (clearance >= 0) {
      offer(points[i], distance);
    }
    leads_.push_back({promise, i});
  }

  std::ranges::stable_sort(leads_, {}, &Lead::promise);
  update_elite(base);
  for (const Lead& lead : leads_) {
    const Point& point = points[lead.probe];
    if (descents == 0 || problem_.out_of_time()) break;
    const auto is_beside = [&](const Point& other) { return is_near(point, other, base); };
    if (point != best_ && std::ranges::any_of(visited_, is_beside)) continue;
    --descents;
    visited_.push_back(point);
    try_newton(point);
  }
  return best_distance_.beats(before, kNotableGain);
}

void SliceSearch::explore(const Point& base, std::size_t patience) {
  std::erase_if(elite_, [&](const Elite& elite) { return elite.point.levels != base.levels; });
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
    probes_.add_random(with_lof_ ? kProbes / 3 : kProbes, with_lof_);
    if (hint_) {
      probes_.add_around({hint_->numbers, base.levels}, kHintSpread, kProbes / 2);
      probes_.add_crossovers(*hint_, kProbes / 3);
    }
    if (with_lof_ || !best_) {
      for (const Elite& elite : elite_) probes_.add_around(elite.point, kEliteSpread, kProbes / kElite);
    }
    idle = examine(base, with_lof_ ? 1 : 2) ? 0 : idle + 1;
  }
  if (best_ || base.levels != domain_.row.levels) return;
  probes_.begin(base, best_distance_);
  if (probes_.add_whole_grid(kLastResortGrid)) examine(base, 0);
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
    if (with_lof_) probes_.add_around(*best_, kEliteSpread / 2, kProbes);
    examine(*base, 2);
    if (!best_distance_.beats(before, kCoarseTolerance)) return;
  }
}

}  // namespace elsewise
