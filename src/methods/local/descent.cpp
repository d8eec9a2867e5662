#include "methods/local/descent.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "numeric/vectors.h"
#include "problem/working_set.h"

namespace elsewise {
namespace {

struct DescentTuning {
  /// Cuts aim this share of the needed margin, and of the LOF limit, inside, so that landing on one is valid.
  double margin_aim = 0.25;
  double lof_aim = 2e-5;
  /// A Newton step that fell short aims this share of what is missing further.
  double overshoot = 0.25;
  /// Steps of one descent; most end after a few, on their tolerance.
  std::size_t descent_steps = 16;
  /// Newton steps back to validity after each. If more are needed, the step was too long.
  std::size_t corrections = 3;
  /// Grid points that are tried beside a descent's end.
  std::size_t settle_steps = 8;
  /// Nodes to find each, and where an equality leaves few grid points.
  std::size_t grid_nodes = 40;
  std::size_t sparse_grid_nodes = 2000;
  /// Tries at rounding a descent's end, each twice as far inside its cuts as the last.
  int rounding_tries = 6;
  /// A descent goes on while its distance, less this many times the gain that its cuts promise, beats the rival.
  double optimism = 3;
  /// A step's target leads to the end of an earlier descent if it is within this share of that end's move, and shorter
  /// by less than the second share.
  double same_end = 0.15;
  double same_length = 0.01;
  /// Of several models, the tightest give a cut each. They join the working set a few at a time, which takes Newton
  /// steps.
  std::size_t most_model_cuts = 10;
  std::size_t steps_for_several = 2;
};
constexpr DescentTuning kDescent;

double slack(const Cut& cut, const Point& point) { return dot(cut.slopes, point.numbers) - cut.floor; }

}  // namespace

void Descent::evaluate(Trial& trial, bool lazy) {
  const auto& numbers = trial.point.numbers;
  // A satisfied constraint asks for no more than it has, so that a valid point is inside its own cuts.
  const auto place = [&](Cut& cut, double room, double aim) {
    cut.floor = dot(cut.slopes, numbers) - (room >= 0 ? std::max(0.0, room - aim) : room - aim);
  };
  trial.distance = problem_.domain().distance(trial.point);
  const auto linearise = [&](Cut& cut, const WorkingSet::Standing& model) {
    cut.slopes.resize(numbers.size());
    model.problem->last_slopes(cut.slopes);
    for (double& slope : cut.slopes) slope *= model.scale;
    place(cut, model.clearance, kDescent.margin_aim * problem_.needed_margin());
  };
  if (WorkingSet* set = problem_.working_set()) {
    const auto models = set->stand_at(trial.point);
    trial.clearance = models.front().clearance;
    linearise(trial.accepted, models.front());
    trial.next_tightest.resize(std::min(models.size(), kDescent.most_model_cuts) - 1);
    for (std::size_t m = 0; m < trial.next_tightest.size(); ++m) linearise(trial.next_tightest[m], models[m + 1]);
  } else {
    trial.clearance = problem_.clearance(trial.point);
    linearise(trial.accepted, {.problem = &problem_, .member = 0, .clearance = trial.clearance});
  }
  trial.valid = trial.clearance >= 0;
  trial.lof = 0;
  if (!with_lof_ || (lazy && !trial.valid)) return;

  trial.plausible.slopes.resize(numbers.size());
  trial.lof = problem_.lof(trial.point, trial.plausible.slopes);
  if (std::isnan(trial.lof)) trial.lof = 2 * problem_.lof_max();
  for (double& slope : trial.plausible.slopes) slope = -slope;
  const bool within = problem_.within_limit(trial.lof);
  const double room = problem_.lof_max() - trial.lof;
  place(trial.plausible, within ? std::max(0.0, room) : room, kDescent.lof_aim * problem_.lof_max());
  trial.valid = trial.valid && within;
}

void Descent::remember(const Cut& cut) { memory_[remembered_++ % kMemory] = cut; }

void Descent::remember_broken(const Trial& trial) {
  if (trial.clearance < 0) remember(trial.accepted);
  if (!problem_.within_limit(trial.lof)) remember(trial.plausible);
}

void Descent::collect_cuts(const Trial& trial) {
  cuts_.assign({&trial.accepted});
  for (const Cut& cut : trial.next_tightest) cuts_.push_back(&cut);
  if (trial.lof > 0) cuts_.push_back(&trial.plausible);
  for (std::size_t i = 0; i < std::min(remembered_, kMemory); ++i) {
    // A cut that excludes a valid point is wrong there.
    if (!trial.valid || slack(memory_[i], trial.point) >= 0) cuts_.push_back(&memory_[i]);
  }
}

double Descent::longest_move(const Point& from, const Point& to) const {
  double longest = 0;
  for (std::size_t i = 0; i < from.numbers.size(); ++i) {
    const Axis& axis = problem_.domain().axes[i];
    longest = std::max(longest, std::abs(to.numbers[i] - from.numbers[i]) * axis.least_rate());
  }
  return longest;
}

bool Descent::newton_step(Trial& trial, double overshoot) {
  // If the Domain is too small for the whole step, take a part of it: the slopes may be steeper there.
  for (const double share : {1 + overshoot, 1.0, 0.5, 0.15, 0.03}) {
    if (share == 1 && overshoot == 0) continue;
    const auto ease = [&](const Cut& cut) {
      Cut& eased = shifted_[cuts_.size()] = cut;
      eased.floor += (share - 1) * std::max(0.0, -slack(cut, trial.point));
      cuts_.push_back(&eased);
    };
    cuts_.clear();
    shifted_.resize(2 + trial.next_tightest.size());
    ease(trial.accepted);
    // A model of steps has no slope to follow.
    for (const Cut& cut : trial.next_tightest) {
      if (dot(cut.slopes, cut.slopes) > 0) ease(cut);
    }
    if (trial.lof > 0) ease(trial.plausible);
    if (projector_.project({trial.point, cuts_, false}, trial.point)) return true;
  }
  return false;
}

bool Descent::reach(Trial& trial, std::size_t steps) {
  if (problem_.working_set() != nullptr) steps *= kDescent.steps_for_several;
  next_ = trial;
  for (std::size_t step = 0; step < steps && !next_.valid && (step == 0 || !problem_.out_of_time()); ++step) {
    if (!newton_step(next_, step == 0 ? 0 : kDescent.overshoot)) break;
    evaluate(next_, next_.lof == 0);
    if (next_.valid || next_.clearance > trial.clearance) trial = next_;
  }
  return trial.valid;
}

bool Descent::is_known(const Point& target, std::span<const Point> ends) const {
  const Domain& domain = problem_.domain();
  return std::ranges::any_of(ends, [&](const Point& end) {
    return end.levels == target.levels &&
           longest_move(end, target) < kDescent.same_end * longest_move(domain.row, end) &&
           !domain.distance(target).beats(domain.distance(end), kDescent.same_length);
  });
}

bool Descent::leads_to(const Trial& trial, std::span<const Point> ends) {
  cuts_.assign({&trial.accepted});
  return !ends.empty() && projector_.project({trial.point, cuts_, true}, next_.point) && is_known(next_.point, ends);
}

bool Descent::descend(Trial& trial, double tolerance, const Distance& rival, std::span<const Point> ends) {
  remembered_ = 0;
  double radius = kInfinity;
  for (std::size_t step = 0; step < kDescent.descent_steps && !problem_.out_of_time(); ++step) {
    // 1. Project the row onto the cuts, within the trust region.
    collect_cuts(trial);
    if (!projector_.project({trial.point, cuts_, true, radius}, next_.point)) break;
    if (is_known(next_.point, ends)) return false;
    const Distance promised = problem_.domain().distance(next_.point);
    if (!promised.beats(trial.distance, tolerance)) break;
    const double gain = trial.distance.value - promised.value;
    if (step >= 2 && trial.distance.value - kDescent.optimism * gain > rival.value * (1 + tolerance)) break;
    const double move = longest_move(trial.point, next_.point);

    // 2. Step back to validity.
    evaluate(next_);
    const bool landed = next_.valid;
    for (std::size_t i = 0; i < kDescent.corrections && !next_.valid && !problem_.out_of_time(); ++i) {
      remember_broken(next_);
      if (!newton_step(next_, i == 0 ? 0.02 : kDescent.overshoot)) break;
      if (!problem_.domain().distance(next_.point).beats(trial.distance)) break;
      evaluate(next_);
    }

    // 3. Keep the step if it gained, and trust the cuts accordingly.
    if (next_.valid && next_.distance.beats(trial.distance)) {
      remember(trial.accepted);
      const bool as_promised = landed || trial.distance.value - next_.distance.value > 0.5 * gain;
      radius = as_promised ? 3 * move : move;
      std::swap(trial, next_);
    } else {
      radius = 0.4 * move;
    }
  }
  return true;
}

bool Descent::settle(Trial& trial, const Distance& rival) {
  const Domain& domain = problem_.domain();
  if (domain.contains(trial.point)) return trial.distance.beats(rival);
  // The other numbers must have room to make up for the rounding of the coarsest.
  double radius = 0.3 * longest_move(domain.row, trial.point);
  for (std::size_t i = 0; i < domain.axes.size(); ++i) {
    const Axis& axis = domain.axes[i];
    const double value = trial.point.numbers[i];
    if (!axis.allows(value)) radius = std::max(radius, axis.step_at(value) * axis.least_rate());
  }
  // The grid points on an equality can be far apart.
  const bool is_sparse =
      std::ranges::any_of(domain.links, [](const LinearLimit& link) { return link.low == link.high; });
  const std::size_t nodes = is_sparse ? kDescent.sparse_grid_nodes : kDescent.grid_nodes;
  for (std::size_t step = 0; step < kDescent.settle_steps && !(problem_.out_of_time() && problem_.is_late()); ++step) {
    collect_cuts(trial);
    // The latest rejected grid point's cut is needed even if it excludes the trial, or that point would come again.
    if (step > 0) cuts_.push_back(next_.clearance < 0 ? &next_.accepted : &next_.plausible);
    if (!projector_.project({trial.point, cuts_, true, radius, true, nodes}, next_.point)) {
      if (step > 0) break;
      if (!projector_.project({trial.point, {}, false, kInfinity, true}, next_.point)) return false;
    }
    if (!domain.distance(next_.point).beats(rival)) return false;
    evaluate(next_);
    if (next_.valid) {
      std::swap(trial, next_);
      return true;
    }
    remember_broken(next_);
  }
  return round_from_inside(trial, rival);
}

bool Descent::round_from_inside(Trial& trial, const Distance& rival) {
  const Domain& domain = problem_.domain();
  for (int tries = 0; tries < kDescent.rounding_tries && !(problem_.out_of_time() && problem_.is_late()); ++tries) {
    collect_cuts(trial);
    shifted_.resize(cuts_.size());
    for (std::size_t k = 0; k < cuts_.size(); ++k) {
      shifted_[k] = *cuts_[k];
      shifted_[k].floor += std::ldexp(rounding_noise(shifted_[k], domain, trial.point), tries);
      cuts_[k] = &shifted_[k];
    }
    if (!projector_.project({trial.point, cuts_, false}, next_.point)) return false;
    if (!projector_.project({next_.point, {}, false, kInfinity, true}, next_.point)) return false;
    if (!domain.distance(next_.point).beats(rival)) return false;
    evaluate(next_);
    if (next_.valid) {
      std::swap(trial, next_);
      return true;
    }
    remember_broken(next_);
  }
  return false;
}

std::optional<Point> step_across(Problem& problem, Point point, bool with_lof) {
  return step_across(problem, std::move(point), with_lof, problem.domain());
}

std::optional<Point> step_across(Problem& problem, Point point, bool with_lof, Domain local) {
  for (std::size_t i = 0; i < local.axes.size(); ++i) {
    if (local.axes[i].step > 0) local.axes[i].low = local.axes[i].high = point.numbers[i];
  }
  Projector projector(local);
  Descent descent(problem, projector, with_lof);
  Trial trial;
  trial.point = std::move(point);
  if (!local.joint_rules_hold(trial.point) && !projector.project({trial.point, {}, false}, trial.point))
    return std::nullopt;
  descent.evaluate(trial);
  if (!descent.reach(trial, kDescent.corrections + 1) || !problem.domain().contains(trial.point)) return std::nullopt;
  return std::move(trial.point);
}

}  // namespace elsewise
