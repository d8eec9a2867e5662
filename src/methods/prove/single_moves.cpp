#include "methods/prove/single_moves.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "methods/shared/polish.h"

namespace elsewise {
namespace {

struct SingleMoveTuning {
  /// For one feature. Only the LOF limit and conditions need any.
  int splits = 200;
  /// A stretch whose lengths differ by this share of the gap is not split.
  double finest = 0.1;
};
constexpr SingleMoveTuning kSingleMoves;

double just_beyond(double value, double sign) { return std::nextafter(value, sign * kInfinity); }

/// The first allowed value from this one on, as it will be written.
double first_written(const Axis& axis, double value, double sign) {
  const double first = sign > 0 ? axis.above(value) : axis.below(value);
  if (axis.step == 0) return first;
  const double written = axis.tidy(first);
  return sign * written >= sign * value ? written : axis.tidy(sign > 0 ? axis.after(written) : axis.before(written));
}

bool is_parent(const Domain& domain, std::size_t feature) {
  return std::ranges::any_of(domain.derived, [&](const Derived& derived) {
    const auto& [numbers, categories] = derived.formula->inputs;
    return feature < domain.axes.size() ? std::ranges::count(numbers, feature) > 0
                                        : std::ranges::count(categories, feature - domain.axes.size()) > 0;
  });
}

}  // namespace

bool SingleMoves::suits(Problem& problem) {
  const Domain& domain = problem.domain();
  return LineBounder::suits(problem) && domain.contains(domain.row) && Ties(problem).rejects(domain.row);
}

SingleMoves::SingleMoves(Problem& problem, double gap)
    : problem_(problem), domain_(problem.domain()), gap_(gap), ties_(problem), lines_(problem, ties_) {
  if (problem.has_lof_limit()) lof_bound_.emplace(*problem.decision().density, problem.workspace().density);
}

Proposal SingleMoves::nearest(std::size_t feature, bool heeds_lof) {
  feature_ = feature;
  heeds_lof_ = heeds_lof && problem_.has_lof_limit();
  point_ = domain_.row;
  if (is_parent(domain_, feature) || !can_move()) return {};
  best_ = undecided_ = kInfinity;
  splits_left_ = kSingleMoves.splits;
  const std::size_t unknown_lofs = problem_.unknown_lofs();
  Proposal proposal;
  if (feature >= domain_.axes.size()) {
    try_levels(proposal);
  } else {
    const auto open = lines_.enter(feature);
    if (!open) return {};
    for (const double sign : {-1.0, 1.0}) try_side(*open, sign, proposal);
  }
  // A point of unknown LOF was taken for an outlier, which proves nothing.
  if (problem_.unknown_lofs() == unknown_lofs) proposal.lower_bound = std::min(best_, undecided_);
  return proposal;
}

bool SingleMoves::can_move() {
  if (feature_ >= domain_.axes.size()) return domain_.choices[feature_ - domain_.axes.size()].allowed_levels() > 1;
  const Axis& axis = domain_.axes[feature_];
  return std::ranges::any_of(std::array{-1.0, 1.0}, [&](double sign) {
    point_.numbers[feature_] = first_written(axis, just_beyond(axis.own, sign), sign);
    return !axis.is_fixed() && axis.allows(point_.numbers[feature_]) && domain_.expressions_hold(point_);
  });
}

void SingleMoves::try_levels(Proposal& proposal) {
  const Choice& choice = domain_.choices[feature_ - domain_.axes.size()];
  double best_clearance = -kInfinity;
  for (int level = 0; level < std::ssize(choice.length); ++level) {
    if (level == choice.own || !choice.allows(level) || choice.length[level] > best_) continue;
    point_.set(feature_, level);
    // Of levels that are equally near, the one with the largest clearance wins.
    const double clearance = problem_.clearance(point_);
    if (choice.length[level] == best_ && clearance <= best_clearance) continue;
    if (ties_.rejects(point_) || !is_allowed()) continue;
    best_ = choice.length[level];
    best_clearance = clearance;
    proposal.candidates.assign({point_});
  }
}

void SingleMoves::try_side(const LineBounder::Stretches& open, double sign, Proposal& proposal) {
  const Axis& axis = domain_.axes[feature_];
  // Mirrored by the sign, so that the values rise away from the row.
  const auto outwards = [&](std::size_t k) {
    return sign > 0 ? open[k] : Range{-open[open.size() - 1 - k].high, -open[open.size() - 1 - k].low};
  };
  for (std::size_t k = 0; k < open.size(); ++k) {
    // An overshoot of whole numbers passes over a gap that holds none.
    double rejected = -kInfinity;
    for (std::size_t next = k; next < open.size() && (next == k || rejected >= outwards(next).low); ++next) {
      rejected = just_beyond(outwards(next).high, 1);
      if (axis.overshoot.is_whole) rejected = std::ceil(rejected);
    }
    const double near = sign * std::max(outwards(k).low, just_beyond(sign * axis.own, 1));
    const double far = sign * std::min(outwards(k).high, sign > 0 ? axis.high : -axis.low);
    const auto value = first_between(near, far, {sign, sign * rejected});
    if (!value) continue;
    best_ = axis.length(*value);
    point_.numbers[feature_] = written_value(axis, lines_.safe_value(*value, sign));
    proposal.candidates.assign({point_});
    return;
  }
}

std::optional<double> SingleMoves::first_between(double near, double far, const Side& side) {
  const Axis& axis = domain_.axes[feature_];
  const double sign = side.sign;
  if (sign * near > sign * far) return std::nullopt;
  near = point_.numbers[feature_] = first_written(axis, near, sign);
  // Each of these holds for the farther values too: neither a length nor an overshoot's end ever turns back, and a link
  // is linear and holds at the row.
  if (sign * near > sign * far || axis.length(near) >= best_ || sign * axis.further(near) >= sign * side.rejected ||
      !domain_.links_hold(point_))
    return std::nullopt;
  if (axis.length(near) * (1 - gap_) > undecided_) return std::nullopt;  // It is too far to close the gap.
  if (is_allowed()) return near;

  far = first_written(axis, far, -sign);
  if (near == far || are_outliers({std::min(near, far), std::max(near, far)})) return std::nullopt;
  const bool is_fine = axis.step == 0 && axis.length(far) <= axis.length(near) * (1 + kSingleMoves.finest * gap_);
  if (is_fine || splits_left_-- <= 0 || problem_.out_of_time()) {
    undecided_ = std::min(undecided_, axis.length(near));
    return std::nullopt;
  }
  const double middle = std::midpoint(near, far);
  const auto first = first_between(just_beyond(near, sign), middle, side);
  return first ? first : first_between(just_beyond(middle, sign), far, side);
}

bool SingleMoves::is_allowed() {
  return domain_.caps_hold(point_) && domain_.expressions_hold(point_) && (!heeds_lof_ || problem_.plausible(point_));
}

bool SingleMoves::are_outliers(Range range) {
  Point centre = domain_.row;
  centre.numbers[feature_] = std::midpoint(range.low, range.high);
  if (!heeds_lof_ || problem_.plausible(centre)) return false;
  std::vector<Axis> box = domain_.axes;
  for (Axis& axis : box) axis.low = axis.high = axis.own;
  std::tie(box[feature_].low, box[feature_].high) = std::pair(range.low, range.high);
  problem_.count_lof_query();
  return !problem_.within_limit(lof_bound_.value().least(box, centre, problem_.lof_ceiling()));
}

}  // namespace elsewise
