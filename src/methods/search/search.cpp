// The LOF and the overshoot cost more than the model, and often do not bind. So the search has up to three stages, and
// each of the later two runs only if the point so far fails its check:
//
//   1. The model alone.
//   2. With the overshoot.
//   3. With the LOF limit too.
//
// Stage 3 also runs if the first two used up their share of a time limit. A stage is a schedule: a table of steps, each
// with the condition under which it runs.
#include "methods/search/search.h"

#include <array>
#include <optional>
#include <span>
#include <utility>

#include "elsewise/options.h"
#include "methods/heuristics/coordinate_search.h"
#include "methods/heuristics/level_search.h"
#include "methods/heuristics/line_search.h"
#include "methods/prove/branch_and_bound.h"
#include "methods/shared/cells.h"
#include "methods/shared/polish.h"

namespace elsewise {
namespace {

struct SearchTuning {
  /// Restarts without gain before the climbs end. They get half as many with many models, and a quarter where
  /// there are no steps: each move then costs a pass, and descents have done most of the work.
  std::size_t restarts = 8;
  /// With more models than these a climb costs much, and the branching ends before it has bounded those that bind.
  std::size_t few_models = 8;
  /// Rounds of samples without gain. One will do, unless the LOF limit binds or there is no answer yet. Many are worth
  /// their cost as a last resort, and where that limit has multiplied the distance by `high_stakes`, since a missed
  /// island of plausible points would then save much.
  std::size_t rounds = 3;
  std::size_t high_stakes_rounds = 20;
  double high_stakes = 1.5;
  /// Accepted rows of the data to pull back.
  std::size_t data_starts = 3;
  /// The branching's work is enough to prove most rows of some hundred trees. It gets more while there is no answer at
  /// all.
  std::size_t branching_work = 500'000;
  std::size_t last_resort_work = 6'000'000;
};
constexpr SearchTuning kSearch;

class Stage {
 public:
  /// `failed` is the earlier stage's point, which fails this one's check.
  Stage(Problem& problem, Incumbent& best, std::optional<Point> failed = std::nullopt)
      : problem_(problem),
        domain_(problem.domain()),
        traits_(problem.decision().traits()),
        best_(best),
        failed_(std::move(failed)) {}

  struct Step {
    void (Stage::*run)();
    bool (Stage::*condition)() const;  ///< Null for always.
  };
  void follow(std::span<const Step> schedule) {
    for (const Step& step : schedule) {
      if (!is_proved_ && (step.condition == nullptr || (this->*step.condition)())) (this->*step.run)();
    }
  }
  [[nodiscard]] bool is_proved() const { return is_proved_; }

  // Conditions.

  [[nodiscard]] bool mends_outlier() const { return failed_ && best_.checks().lof; }
  [[nodiscard]] bool is_flat() const { return !traits_.has_slopes; }
  /// Under links every sample must be repaired, and a box of a linear model costs no more than that.
  [[nodiscard]] bool is_linear_with_links() const {
    return traits_.is_affine && !domain_.links.empty() && !best_.checks().lof;
  }
  /// Even without slopes, samples move several numbers at once and between thresholds, as links and the LOF may need.
  [[nodiscard]] bool needs_descents() const { return traits_.has_slopes || mends_outlier() || !domain_.links.empty(); }
  /// Percentiles make a cost that is not convex, which descents alone follow badly.
  [[nodiscard]] bool has_steps_or_percentiles() const { return traits_.has_steps || !domain_.is_linear(); }
  [[nodiscard]] bool needs_new_starts() const {
    return best_.point() ? traits_.has_steps && mends_outlier() : has_steps_or_percentiles();
  }
  /// Branching mostly proves the answer, which then needs no restarts. So once there is a point, they come after it.
  [[nodiscard]] bool restarts_wait() const { return best_.point() && may_gain_by_branching() && !mends_outlier(); }
  [[nodiscard]] bool needs_restarts_first() const { return has_steps_or_percentiles() && !restarts_wait(); }
  [[nodiscard]] bool needs_restarts_last() const { return has_steps_or_percentiles() && restarts_wait(); }
  /// Branching settles trees and linear models soon. Other models get it if conditions leave so little room that no
  /// start has given a point.
  [[nodiscard]] bool may_gain_by_branching() const {
    if (!traits_.has_bounds) return false;
    const bool is_soon_settled = traits_.has_steps || traits_.is_affine;
    return best_.point() ? is_soon_settled && !has_many_models() : is_soon_settled || domain_.has_expressions();
  }

  // Steps.

  void climb_from_row() {
    Point start = failed_.value_or(domain_.row);
    domain_.snap(start);
    climbs().meet_expressions(start);
    climbs().climb(start, Heuristic::coordinate_search);
  }
  void climb_from_data() { climbs().climb_from_data(kSearch.data_starts); }
  void restart_climbs() {
    const std::size_t parts = !traits_.has_steps ? 4 : (has_many_models() ? 2 : 1);
    climbs().restart(kSearch.restarts / parts);
  }

  void descend() {
    if (!has_steps_or_percentiles()) return descend_into(best_);
    // A descent may end on a threshold, so its best point is settled into a cell, and a climb goes on from there.
    Incumbent unsettled(problem_, {.lof = best_.checks().lof, .overshoot = false});
    descend_into(unsettled);
    if (auto point = unsettled.point()) climbs().climb(settled(*point), Heuristic::descent);
  }

  void lengthen() {
    for (const Point& longer : lengthened(domain_, failed_.value())) {
      if (problem_.out_of_time() || best_.offer(settled(longer), Heuristic::line_search)) break;
    }
    best_.offer_findings();
  }

  void branch() {
    const std::size_t work = best_.distance().value < kInfinity ? kSearch.branching_work : kSearch.last_resort_work;
    const ProofResult result = branch_and_bound(problem_, best_, {.gap = Options{}.gap, .work = work});
    is_proved_ = result.is_finished && !result.has_undecided;
  }

 private:
  [[nodiscard]] bool has_many_models() const { return problem_.members().size() > kSearch.few_models; }
  CoordinateSearch& climbs() { return climbs_ ? *climbs_ : climbs_.emplace(problem_, best_); }
  [[nodiscard]] Point settled(Point point) const {
    Cells(problem_.decision().thresholds(), problem_.decision().space, domain_).settle(point);
    return point;
  }

  void descend_into(Incumbent& best) {
    Multistart descents(problem_, best, failed_);
    const auto base = base_of_slice(descents.batch(), domain_.row.levels);
    if (!base) return;
    // 1. From the row, and in stage 3 from the outlier.
    if (failed_) descents.descend_from(*failed_);
    descents.descend_from(*base);
    // 2. From samples. A linear model has no local optimum but the LOF's.
    if (failed_ || !traits_.is_affine) descents.explore(failed_ || !best.point() ? kSearch.rounds : 1);
    // 3. In other slices.
    search_levels(descents, best, *base);
    // 4. From many more samples, if much is at stake.
    if (!best.point()) {
      descents.explore(kSearch.high_stakes_rounds);
    } else if (failed_ && best.distance().value > kSearch.high_stakes * domain_.distance(*failed_).value) {
      descents.seek_islands(kSearch.high_stakes_rounds);
    }
    // 5. Close around the incumbent.
    descents.intensify();
  }

  Problem& problem_;
  const Domain& domain_;
  const Traits& traits_;
  Incumbent& best_;
  std::optional<Point> failed_;
  std::optional<CoordinateSearch> climbs_;
  bool is_proved_ = false;
};

/// Stages 1 and 3.
constexpr std::array<Stage::Step, 5> kLocalSearch{{
    {&Stage::branch, &Stage::is_linear_with_links},
    {&Stage::climb_from_row, &Stage::is_flat},
    {&Stage::descend, &Stage::needs_descents},
    {&Stage::climb_from_data, &Stage::needs_new_starts},
    {&Stage::restart_climbs, &Stage::needs_restarts_first},
}};

/// Stage 2. If it finds nothing, the local search runs again with the overshoot.
constexpr std::array<Stage::Step, 2> kMendOvershoot{{
    {&Stage::lengthen, nullptr},
    {&Stage::restart_climbs, &Stage::needs_restarts_first},
}};

/// After stage 2, and after stage 3. A proof can rest only on all the checks that count, so stage 1 has none.
constexpr std::array<Stage::Step, 2> kBranching{{
    {&Stage::branch, &Stage::may_gain_by_branching},
    {&Stage::restart_climbs, &Stage::needs_restarts_last},
}};

/// Stages 1 and 2.
std::optional<Point> search_without_lof(Problem& problem) {
  Incumbent plain(problem, {.lof = false, .overshoot = false});
  Stage first(problem, plain);
  first.follow(kLocalSearch);

  Incumbent best(problem, {.lof = false});
  best.offer_best_of(plain);
  if (best.point() && first.is_proved()) return best.point();
  if (plain.point() && !best.point()) {
    Stage(problem, best, plain.point()).follow(kMendOvershoot);
    if (!best.point()) Stage(problem, best).follow(kLocalSearch);
  }
  if (plain.point() || !first.is_proved()) Stage(problem, best).follow(kBranching);
  best.offer_findings();
  return best.point();
}

}  // namespace

Proposal search(Problem& problem) {
  // Half of a time limit is kept in case the point fails a check.
  const StopToken stop = problem.stop();
  if (problem.has_lof_limit() || problem.has_overshoot()) problem.set_stop(stop.share_of_time(0.5));
  std::optional<Point> point = search_without_lof(problem);
  const bool was_hurried = problem.was_cut_short();
  problem.set_stop(stop);

  if (was_hurried || (point && !problem.plausible(*point))) {
    Incumbent best(problem, {});
    if (was_hurried) best.offer_findings();
    Stage third(problem, best, point);
    third.follow(kLocalSearch);
    third.follow(kBranching);
    best.offer_findings();
    point = best.point();
    if (was_hurried) problem.give_up();
  }
  Proposal proposal;
  if (point) proposal.candidates.push_back(std::move(*point));
  // A bound that leaves out the LOF limit or the overshoot holds with them too, since they only remove points.
  proposal.lower_bound = problem.findings().bounds.under(problem.domain().caps);
  return polished(problem, std::move(proposal));
}

}  // namespace elsewise
