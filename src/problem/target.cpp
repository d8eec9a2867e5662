#include "problem/target.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "numeric/norm.h"
#include "numeric/vectors.h"

namespace elsewise {
namespace {

/// The least margin asked of a logit or a probability, and of a value.
constexpr double kLeastMargin = 1e-5;
constexpr double kLeastValueMargin = 1e-12;
/// The rounding error is an estimate; another runtime adds its terms in another order.
constexpr double kRoundingFactor = 4;
/// How far a float32 sigmoid or softmax may be from the true probability, and a float32 value from its own, as a share.
constexpr double kLastStepError = 4e-7;

/// Scores this close are a tie. A forest's probabilities are sums of leaves that were stored in float32.
constexpr double kProbabilityTie = 5e-7;
constexpr double kExactTie = 1e-12;
/// The least size of a margin whose sign the predicted class has set: more than the gate asks for.
constexpr double kPredictedMargin = 1e-4;

double logit(double probability) { return std::log(probability / (1 - probability)); }

}  // namespace

Target::Target(Scores kind, std::size_t outputs, std::size_t wanted, std::optional<double> threshold)
    : kind_(kind), wanted_(wanted), stated_cut_(threshold.value_or(0)), least_margin_(kLeastMargin) {
  const double cut = threshold.value_or(0.5);
  const bool are_logits = kind == Scores::logits;
  last_step_error_ = are_logits ? kLastStepError / (cut * (1 - cut)) : 0;
  is_linear_ = !are_logits || !threshold || outputs <= 2;
  if (outputs == 1) {
    const double sign = wanted == 1 ? 1 : -1;
    margins_.push_back({{sign}, are_logits ? -logit(cut) : (1 - sign) / 2 - cut});
    return;
  }
  std::vector<double> own(outputs);
  own[wanted] = 1;
  if (!are_logits && threshold) margins_.push_back({own, -cut});
  for (std::size_t rival = 0; rival < outputs && (are_logits || !threshold); ++rival) {
    if (rival != wanted) margins_.emplace_back(LinearForm{own, -logit(cut)}).weights[rival] = -1;
  }
}

Target::Target(Scores kind, Range interval)
    : kind_(kind), is_interval_(true), end_{0, 0}, least_margin_(kLeastValueMargin) {
  for (const auto& [end, sign] : {std::pair(interval.low, 1.0), std::pair(interval.high, -1.0)}) {
    double score = end;
    double error = kLastStepError * std::abs(end);
    if (kind == Scores::logits) {
      score = logit(std::clamp(end, 0.0, 1.0));
      error = kLastStepError / (end * (1 - end));
    } else if (kind == Scores::logarithms) {
      score = std::log(std::max(end, 0.0));
      error = kLastStepError * (1 + std::abs(score));
    }
    // No probability is beyond 0 or 1, even where rounded leaves add up to a little more.
    if (std::isinf(score) || (kind == Scores::probabilities && (sign > 0 ? end <= 0 : end >= 1))) continue;
    margins_.push_back({{sign}, -sign * score});
    last_step_error_ = std::max(last_step_error_, error);
  }
}

std::string Target::criterion() const { return is_interval_ ? "a value in " + name_ : "class " + name_; }

void Target::win_ties(std::size_t first_rival, bool is_confirmed) {
  // A tie that is won is lifted clear of 0, so that every bound counts it as accepted.
  const double tie = kind_ == Scores::logits || !is_confirmed ? kExactTie : kProbabilityTie;
  for (auto& [weights, offset] : margins_) {
    const std::size_t rival = weights.size() == 1 ? 1 - wanted_ : std::ranges::min_element(weights) - weights.begin();
    if (rival < first_rival) continue;
    offset += 2 * tie;
    end_ = {tie, 3 * tie};
  }
}

void Target::expect_class(bool obeys_it) {
  has_class_ = true;
  obeys_class_ = obeys_it;
}

void Target::move_back_through(Steps steps) {
  if (steps.empty()) return;
  last_steps_ = std::move(steps);
  const double error = std::max(last_step_error_, is_interval_ ? 0 : kLastStepError);
  last_step_error_ = 0;
  for (LinearForm& form : margins_) {
    const auto clears = [&](double least) {
      return [&, least](double score) {
        return accepts(form.weights[0] * through(last_steps_, score) + form.offset - least);
      };
    };
    const bool rises = clears(0)(kAllFloats.high);
    if (rises == clears(0)(kAllFloats.low)) {
      form = {{0}, rises ? 1.0 : -1.0};
      continue;
    }
    const double last = last_alike(kAllFloats, clears(0));
    // Another runtime's error in the last steps is made up for by a higher score, unless they are flat from there on.
    const double safe = last_alike(kAllFloats, clears(error));
    if (safe < kAllFloats.high) last_step_error_ = std::max(last_step_error_, std::abs(safe - last));
    // The margin is 0 at the accepted score next to the change for an interval, and at the rejected one for a class.
    const double zero = rises == is_interval_ ? std::nextafter(last, kInfinity) : last;
    form = rises ? LinearForm{{1}, -zero} : LinearForm{{-1}, zero};
  }
  end_ = {1, 0};
}

bool Target::accepts_same(const Target& other) const {
  const auto fields = [](const Target& own) {
    return std::tie(own.wanted_, own.margins_, own.is_linear_, own.is_interval_, own.obeys_class_, own.end_.low,
                    own.end_.high, own.least_margin_, own.last_step_error_);
  };
  return fields(*this) == fields(other);
}

double Target::log_odds(std::span<const double> scores, std::span<double> weights) const {
  double highest = -kInfinity;
  for (std::size_t c = 0; c < scores.size(); ++c) highest = c == wanted_ ? highest : std::max(highest, scores[c]);
  const auto share = [&](std::size_t c) { return c == wanted_ ? 0 : std::exp(scores[c] - highest); };
  double total = 0;
  for (std::size_t c = 0; c < scores.size(); ++c) total += share(c);
  for (std::size_t c = 0; c < weights.size(); ++c) weights[c] = c == wanted_ ? 1 : -share(c) / total;
  return scores[wanted_] - highest - std::log(total);
}

double Target::margin(std::span<const double> scores, std::span<double> weights) const {
  if (!has_class_) return margin_of_scores(scores, weights);
  if (!weights.empty()) weights.back() = 0;
  const std::size_t count = scores.size() - 1;
  const double margin = margin_of_scores(scores.first(count), weights.first(std::min(count, weights.size())));
  if (!obeys_class_) return margin;
  const double least = std::max(kPredictedMargin, 4 * safe_margin(0));
  return scores.back() == static_cast<double>(wanted_) ? std::max(margin, least) : std::min(margin, -least);
}

double Target::margin_of_scores(std::span<const double> scores, std::span<double> weights) const {
  if (!is_linear_) return log_odds(scores, weights) + margins_.front().offset;
  if (scores.size() == 1 && margins_.size() == 1 && weights.empty())
    return margins_[0].weights[0] * scores[0] + margins_[0].offset;
  if (margins_.size() > 1 && !is_interval_ && weights.empty()) {
    // A margin against each other class in turn.
    double least = kInfinity;
    for (std::size_t m = 0; m < margins_.size(); ++m) {
      const double value = scores[wanted_] - scores[m < wanted_ ? m : m + 1] + margins_[m].offset;
      if (m == 0 || value < least) least = value;
    }
    return least;
  }
  const LinearForm* tightest = &margins_.front();
  double least = dot(tightest->weights, scores) + tightest->offset;
  for (const LinearForm& other : std::span(margins_).subspan(1)) {
    const double value = dot(other.weights, scores) + other.offset;
    if (value < least) std::tie(least, tightest) = std::pair(value, &other);
  }
  if (!weights.empty()) std::ranges::copy(tightest->weights, weights.begin());
  return least;
}

double Target::lead(std::span<const double> scores, std::span<double> weights) const {
  if (kind_ != Scores::logits || is_interval_ || has_class_ || !last_steps_.empty()) return margin(scores, weights);
  return scores.size() > 1 ? log_odds(scores, weights) : margin(scores, weights) - margins_.front().offset;
}

double Target::outcome(std::span<const double> scores) const {
  if (has_class_) scores = scores.first(scores.size() - 1);
  const bool is_single = scores.size() == 1;
  const double only = through(last_steps_, scores[0]);
  if (is_single) scores = {&only, 1};
  if (kind_ == Scores::logarithms) return std::exp(scores[0]);
  if (kind_ == Scores::values) return scores[0];
  if (kind_ == Scores::probabilities) return !is_single ? scores[wanted_] : (wanted_ == 1 ? scores[0] : 1 - scores[0]);
  const double odds = !is_single ? log_odds(scores, {}) : (wanted_ == 1 ? scores[0] : -scores[0]);
  return 1 / (1 + std::exp(-odds));
}

double Target::safe_margin(double rounding_error) const {
  return std::max(least_margin_, kRoundingFactor * rounding_error) + last_step_error_;
}

}  // namespace elsewise
