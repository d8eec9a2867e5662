#include "methods/heuristics/batch_evaluator.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "methods/heuristics/ranking.h"
#include "methods/shared/polish.h"
#include "numeric/vectors.h"
#include "problem/working_set.h"

namespace elsewise {
namespace {

struct BatchTuning {
  /// Nodes to repair a link. Few, since there are many points and any may be dropped.
  std::size_t fit_nodes = 4;
  /// A tangent plane clearly rejects a point at which it is below 0 by this share of its rise from the base.
  double clear_lack = 0.1;
};
constexpr BatchTuning kBatch;

/// Probabilities count as at least this far from 0 and 1, which forests and verdicts reach.
constexpr double kLeastProbability = 1e-6;
constexpr double kLeastDeficit = 1e-9;

std::uint64_t hash_of(const Point& point) {
  std::uint64_t hash = 0;
  const auto mix = [&](std::uint64_t bits) {
    hash = (hash ^ bits ^ (bits >> 32U)) * 0x9E3779B97F4A7C15 + 1;
    hash ^= hash >> 29U;
  };
  for (const double number : point.numbers) mix(std::bit_cast<std::uint64_t>(number));
  for (const int level : point.levels) mix(static_cast<std::uint64_t>(level));
  return hash;
}

double bounded_log_odds(double probability) {
  probability = std::clamp(probability, kLeastProbability, 1 - kLeastProbability);
  return std::log(probability / (1 - probability));
}

/// Combines one model's clearances with those so far, in a single call. Problem::clearances would call again for each
/// point that is in a tie.
void ask_once(Problem& model, std::span<const Point> points, std::span<double> so_far) {
  const Target& target = model.decision().target;
  const std::size_t outputs = model.decision().model.outputs();
  std::vector<double> all_scores(points.size() * outputs);
  model.scorer().score(points, all_scores);
  model.add_work(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto scores = std::span(all_scores).subspan(i * outputs, outputs);
    const double margin = target.margin(scores);
    const double plain = target.is_on_end(margin) ? 0 : margin - model.needed_margin();
    double clearance = plain;
    if (target.compares_probabilities())
      clearance = bounded_log_odds(target.outcome(scores)) - bounded_log_odds(target.outcome(scores) - plain);
    so_far[i] = combined(so_far[i], plain < 0 ? std::min(clearance, -kLeastDeficit) : clearance);
  }
}

}  // namespace

BatchEvaluator::BatchEvaluator(Problem& problem, Incumbent& best)
    : problem_(problem),
      best_(best),
      projector_(problem.domain()),
      fitter_(problem.domain(), problem.decision().space),
      random_(problem.seed()),
      base_(problem.domain().row) {
  domain().snap(base_);
  for (std::size_t c = 0; c < base_.levels.size(); ++c) {
    const Choice& choice = domain().choices[c];
    if (!choice.allows(choice.own))
      base_.levels[c] = static_cast<int>(std::ranges::min_element(choice.length) - choice.length.begin());
  }
  add(base_, std::nullopt);
}

BatchEvaluator::Ticket BatchEvaluator::add(Point point, Incumbent::Source source) {
  const auto [entry, is_new] = tickets_.try_emplace(hash_of(point), tickets_.size());
  if (is_new) {
    waiting_.push_back(std::move(point));
    sources_.push_back(source);
  }
  return entry->second;
}

bool BatchEvaluator::fit(Point& point) {
  for (std::size_t c = 0; c < point.levels.size(); ++c) {
    if (!domain().choices[c].allows(point.levels[c])) point.levels[c] = base_.levels[c];
  }
  if (!fitter_.fit(point, {.projector = projector_, .nodes = kBatch.fit_nodes, .random = &random_})) return false;
  if (!problem_.decision().traits().is_opaque) return true;

  // To round a callback's answer later would take another call, so its points are asked as they would be written.
  domain().tidy(point);
  // The scorer fills in derived numbers. Without them, equal points have equal hashes.
  for (const Derived& derived : domain().derived) domain().undo(point, derived.number);
  Point written = point;
  for (std::size_t i = 0; i < point.numbers.size(); ++i)
    written.numbers[i] = written_value(domain().axes[i], point.numbers[i]);
  // A link may need all the digits.
  if (!domain().contains(written)) return domain().contains(point);
  point = std::move(written);
  return true;
}

void BatchEvaluator::screen_by(const Point& accepted, double clearance, std::span<const double> slopes) {
  const double height = dot(slopes, accepted.numbers);
  const double rise = height - dot(slopes, base_.numbers);
  screen_.reset();
  if (rise > 0 && !problem_.decision().traits().has_steps)
    screen_ = {accepted.levels, {{slopes.begin(), slopes.end()}, height - clearance - kBatch.clear_lack * rise}};
}

void BatchEvaluator::propose(Point point, Incumbent::Source source) {
  if (screen_ && best_.point() && point.levels == screen_->levels &&
      dot(screen_->cut.slopes, point.numbers) < screen_->cut.floor)
    return;
  if (fit(point)) add(std::move(point), source);
}

std::vector<BatchEvaluator::Sample> BatchEvaluator::evaluate() {
  if (waiting_.empty()) return {};
  clearances_.resize(tickets_.size(), kInfinity);
  const auto clearances = std::span(clearances_).last(waiting_.size());
  if (problem_.decision().traits().is_opaque) {
    for (Problem* model : problem_.members()) ask_once(*model, waiting_, clearances);
  } else {
    problem_.clearances(waiting_, clearances);
  }

  std::vector<Sample> samples;
  samples.reserve(waiting_.size());
  std::vector<Sample*> accepted;
  for (std::size_t i = 0; i < waiting_.size(); ++i) {
    const Distance distance = domain().distance(waiting_[i]);
    Sample& sample = samples.emplace_back(Sample{std::move(waiting_[i]), sources_[i], distance, clearances[i]});
    if (sample.clearance >= 0 && distance.beats(best_.distance()) && domain().contains(sample.point))
      accepted.push_back(&sample);
  }
  waiting_.clear();
  sources_.clear();
  offer(std::move(accepted));
  return samples;
}

void BatchEvaluator::offer(std::vector<Sample*> accepted) {
  std::ranges::stable_sort(accepted, std::less{}, &Sample::distance);
  if (best_.checks().overshoot && problem_.decision().traits().is_opaque) {
    // The judge remembers its verdicts, so one call serves all the offers below.
    keep_for_checks(accepted);
    std::vector<Point> points(accepted.size());
    std::ranges::transform(accepted, points.begin(), &Sample::point);
    problem_.overshoot_judge().judge(points);
  }
  for (Sample* sample : accepted) {
    if (!sample->distance.beats(best_.distance())) continue;
    if (best_.checks().lof) sample->lof = problem_.lof(sample->point);
    if (!best_.checks().lof || problem_.within_limit(sample->lof)) {
      best_.offer_plausible(sample->point, sample->distance, sample->source);
    } else {
      nearest_outlier_ = std::min(nearest_outlier_, sample->distance);
      if (problem_.out_of_time() && problem_.is_late()) return;
    }
  }
}

double BatchEvaluator::deficit() const { return std::max(kLeastDeficit, -clearances_.front()); }

}  // namespace elsewise
