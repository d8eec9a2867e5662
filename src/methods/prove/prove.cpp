#include "methods/prove/prove.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "methods/local/slice_search.h"
#include "methods/prove/box_bounder.h"
#include "methods/prove/open_boxes.h"
#include "methods/shared/polish.h"
#include "methods/trees/tree_prover.h"
#include "model/trees/bound_trees.h"

namespace elsewise {
namespace {

/// With more free numbers, a proof may not end in time, so the radius grows in stages that each give a bound.
constexpr std::size_t kFewNumbers = 6;
constexpr double kStageGrowth = 1.04;
/// Once a stage takes this many splits, tight bounds without any are tried, until their reach is known to this factor.
constexpr std::size_t kSplitsBeforeLeap = 20;
constexpr double kLeapPrecision = 1.01;
constexpr double kNotableLeap = 1.1;
constexpr std::size_t kAnySplits = std::numeric_limits<std::size_t>::max();
/// A side is split for its share of the bound's looseness, plus this much of the margin's change across it.
constexpr double kSwingShare = 0.3;
/// In needed margins below acceptance: where the model's bound counts as tight, and where only rounding is left.
constexpr double kTightMargins = 100;
constexpr double kBoundaryMargins = 4;
/// A box on the boundary is given up only if the best answer is about as near, or else it may hold a better one.
constexpr double kNearGoal = 0.9;
/// A box that narrowing left this share of its width, on average, is bounded again before it is split.
constexpr double kNotableShrink = 0.8;

class Prover {
 public:
  Prover(Problem& problem, double gap, double reserve)
      : problem_(problem),
        domain_(problem.domain()),
        gap_(gap),
        reserve_(reserve),
        limits_(domain_),
        bounder_(problem),
        within_(problem, problem.has_lof_limit() ? std::optional(domain_.row) : std::nullopt) {}

  Proposal run(Proposal proposal) {
    // Not every method asks the model about what it proposes.
    if (!proposal.candidates.empty() && problem_.clearance(proposal.candidates.front()) >= 0)
      within_.offer_accepted(proposal.candidates.front());
    const Distance start = within_.best_distance();
    double& bound = proposal.lower_bound;
    bool may_leap = has_many_numbers();
    effort_ = may_leap ? Effort::tuned : Effort::plain;
    stage_ = may_leap ? first_stage() : kInfinity;
    while (bound < final_radius()) {
      const bool finished = search_stage(may_leap ? kSplitsBeforeLeap : kAnySplits);
      if (!finished && may_leap && has_time()) {
        may_leap = false;
        bound = leap(bound);
        continue;
      }
      bound = std::max(bound, std::min(unresolved_, finished ? radius() : open_.least_bound(radius())));
      proposal.note_end(finished, unresolved_ < final_radius());
      if (!finished || stage_ >= final_radius()) break;
      stage_ *= kStageGrowth;
      if (stage_ > domain_diameter()) stage_ = kInfinity;
    }
    if (!within_.best_distance().beats(start)) return proposal;
    within_.finish();
    proposal.candidates.assign({*within_.best()});
    return polished(problem_, std::move(proposal));
  }

 private:
  [[nodiscard]] double final_radius() const { return proof_radius(within_.best_distance().value, gap_); }
  [[nodiscard]] double radius() const { return std::min(stage_, final_radius()); }

  [[nodiscard]] bool has_many_numbers() const {
    std::size_t free = domain_.axes.size() - std::ranges::count_if(domain_.axes, &Axis::is_fixed);
    for (const Cap& cap : domain_.caps) {
      if (cap.features.size() == domain_.features()) free = std::min(free, cap.most);
    }
    return free > kFewNumbers;
  }

  [[nodiscard]] double domain_diameter() const {
    double sum = 0;
    for (const Axis& axis : domain_.axes) {
      sum = accumulate(domain_.norm, sum, std::max(axis.length(axis.low), axis.length(axis.high)));
    }
    return root(domain_.norm, sum);
  }

  [[nodiscard]] double first_stage() const { return std::min(final_radius() / 4, domain_diameter() / 20); }

  [[nodiscard]] bool has_time() const { return problem_.seconds_left() > reserve_; }

  /// Bisects for the largest radius that tight bounds clear without a split, and returns the bound that this gives. The
  /// stages go on from there, with tight bounds if they reached notably further.
  double leap(double bound) {
    const double given_up = stage_;
    effort_ = Effort::tight;
    double low = bound;
    double high = std::min(final_radius(), 4 * std::min(given_up, domain_diameter()));
    for (stage_ = std::min(given_up, high); high > low * kLeapPrecision && has_time(); stage_ = std::sqrt(low * high)) {
      if (search_stage(0)) {
        low = stage_;
        bound = std::max(bound, std::min(unresolved_, radius()));
      } else if (stage_ <= given_up) {
        break;
      } else {
        high = stage_;
      }
    }
    if (low < given_up * kNotableLeap) effort_ = Effort::tuned;
    stage_ = std::max(given_up, low * kStageGrowth);
    return bound;
  }

  /// Looks for an answer within radius(). False if the time ran out first, or it takes more than `splits`.
  bool search_stage(std::size_t splits) {
    open_ = {};
    open_.push(limits_.whole());
    splits_ = 0;
    while (!open_.empty()) {
      if (!has_time() || splits_ > splits) return false;
      ++boxes_;
      visit(open_.pop());
    }
    return true;
  }

  void push(Box box) {
    if (limits_.narrow_by_rules(box, radius())) open_.push(std::move(box));
  }

  void visit(Box box) {
    // 1. Each choice of one more changed category is a box of its own. What is left is a slice.
    for (std::size_t c = box.open_from; c < box.levels.size(); ++c) {
      for (int level = 0; level < std::ssize(domain_.choices[c].length); ++level) {
        if (level == box.levels[c] || domain_.choices[c].length[level] >= radius()) continue;
        Box other = box;
        other.levels[c] = level;
        other.open_from = c + 1;
        push(std::move(other));
      }
    }
    box.open_from = box.levels.size();
    if (!limits_.narrow_by_rules(box, radius())) return;

    // 2. Bound the margin, again and again while that narrows the box. The widest boxes cost most and gain least.
    if (effort_ == Effort::plain && limits_.open_cap(box) == nullptr && bounder_.is_too_wide(box))
      return split(std::move(box), false, false);
    while (!box.is_point()) {
      const double before = size_of(box);
      if (!bounder_.bound_margin(box, radius(), effort_)) return;
      if (size_of(box) > kNotableShrink * before) break;
    }
    if (box.is_point()) return decide_point(box);

    // 3. Look at the nearest point that is left, and see what keeps it from being an answer.
    probe_ = bounder_.nearest();
    const double clearance = problem_.clearance(probe_) / problem_.needed_margin();
    const bool is_tight = clearance > -kTightMargins;
    const bool is_allowed = domain_.contains(probe_);
    domain_.snap(probe_);
    const bool is_outlier = is_tight && !problem_.plausible(probe_);
    seen_outliers_ = seen_outliers_ || is_outlier;
    if ((is_outlier || (seen_outliers_ && !is_tight)) && bounder_.is_implausible(box)) return;
    if (is_tight && !is_outlier) try_probe(is_allowed);
    if (box.bound >= radius()) return;

    // 4. Only rounding keeps it, so no split would raise the bound: the gap asked for is finer than the safe margin.
    const bool is_on_boundary = is_allowed && !is_outlier && clearance > -kBoundaryMargins;
    if (is_on_boundary && box.bound > final_radius() * kNearGoal) return give_up_on(box);
    split(std::move(box), is_tight, is_outlier);
  }

  /// Boxes close in on the boundary from the rejected side and never land on it, so this steps across.
  void try_probe(bool is_allowed) {
    if (domain_.contains(probe_) && problem_.clearance(probe_) >= 0) return within_.offer_accepted(probe_);
    const bool is_due = boxes_ >= next_descent_;
    if (is_allowed || is_due) {
      if (const auto valid = step_across(problem_, probe_, problem_.has_lof_limit())) within_.offer_accepted(*valid);
    }
    if (!is_due) return;
    next_descent_ = boxes_ + 4 + boxes_ / 16;
    within_.try_start(probe_);
  }

  void give_up_on(const Box& box) { unresolved_ = std::min(unresolved_, box.bound); }

  [[nodiscard]] double width(const Box& box, std::size_t i) const {
    return box.sides[i].width() / problem_.decision().space.numbers[i].range();
  }

  [[nodiscard]] double size_of(const Box& box) const {
    double sum = kNarrowest;
    for (std::size_t i = 0; i < box.sides.size(); ++i) sum += width(box, i);
    return sum;
  }

  void decide_point(const Box& box) {
    limits_.nearest(box, probe_);
    domain_.tidy(probe_);
    const double clearance = problem_.clearance(probe_);
    if (!domain_.contains(probe_) || !problem_.plausible(probe_)) return;
    if (clearance >= 0) return within_.offer_accepted(probe_);
    // Accepted in exact arithmetic, but by too little for the gate: neither an answer nor excluded.
    const Target& target = problem_.decision().target;
    if (target.accepts(target.margin(problem_.exact_scores(probe_)))) give_up_on(box);
  }

  void split(Box box, bool is_tight, bool is_outlier) {
    const Cap* cap = limits_.open_cap(box);
    const auto score = [&](std::size_t i) {
      const Axis& axis = domain_.axes[i];
      const double looseness = box.sides[i].looseness * box.sides[i].width();
      const double swing = box.sides[i].slope * box.sides[i].width();
      if (cap != nullptr) {
        const bool is_open = limits_.is_undecided(box, i) && std::ranges::binary_search(cap->features, i);
        return is_open ? kNarrowest + swing + looseness : 0;
      }
      if (width(box, i) <= (axis.step > 0 ? 0 : kNarrowest)) return 0.0;
      if (is_outlier) return width(box, i);
      if (!is_tight) return looseness + kSwingShare * swing + kNarrowest * width(box, i);
      return width(box, i) + (axis.allows(bounder_.nearest().numbers[i]) ? 0 : 1e6 * axis.step * axis.least_rate());
    };
    std::size_t chosen = 0;
    double best = 0;
    for (std::size_t i = 0; i < box.sides.size(); ++i) {
      if (const double value = score(i); value > best) std::tie(best, chosen) = std::pair(value, i);
    }
    if (best == 0) return give_up_on(box);

    ++splits_;
    Box other = box;
    limits_.split(box, other, chosen, cap != nullptr,
                  is_tight && !is_outlier ? std::optional(bounder_.nearest().numbers[chosen]) : std::nullopt);
    push(std::move(box));
    push(std::move(other));
  }

  Problem& problem_;
  const Domain& domain_;
  double gap_;
  double reserve_;
  BoxLimits limits_;
  BoxBounder bounder_;
  SliceSearch within_;  ///< Keeps the best answer.
  double stage_ = kInfinity;
  double unresolved_ = kInfinity;  ///< The least bound of a box that could be neither excluded nor split.
  OpenBoxes<Box> open_;
  std::size_t boxes_ = 0;
  std::size_t next_descent_ = 0;
  std::size_t splits_ = 0;  ///< In this stage.
  Effort effort_ = Effort::plain;
  bool seen_outliers_ = false;
  Point probe_;
};

}  // namespace

Proposal prove(Problem& problem, Proposal start, double gap, double reserve) {
  if (problem.decision().model.lone<BoundTrees>() != nullptr)
    return polished(problem, prove_trees(problem, std::move(start), {gap, reserve}));
  return Prover(problem, gap, reserve).run(std::move(start));
}

}  // namespace elsewise
