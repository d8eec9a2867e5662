#include "problem/target.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "numeric/norm.h"
#include "numeric/vectors.h"

namespace elsewise {
namespace {

/// The least margin asked of a logit or a probability, and of a value.
constexpr double kLeastMargin = 1e-5;
constexpr double kLeastValueMargin = 1e-12;
/// How far a float32 sigmoid or softmax may be from the true probability, and a float32 value from its own, as a share.
constexpr double kLastStepError = 4e-7;

/// Scores this close are a tie. A forest's probabilities are sums of leaves that were stored in float32.
constexpr double kProbabilityTie = 5e-7;
constexpr double kExactTie = 1e-12;
/// The least size of a margin whose sign the predicted class has set: more than the gate asks for.
constexpr double kPredictedMargin = 1e-4;

/// A chord over a narrower range of logits would be mostly rounding.
constexpr double kNarrowestChord = 1e-7;

double logit(double probability) { return std::log(probability / (1 - probability)); }

/// The log of the sum of the exponentials of some scores. Its slopes, times `sign`, go into `weights` if there are any.
double pooled(std::span<const double> scores, std::span<const std::size_t> classes, double sign = 1,
              std::span<double> weights = {}) {
  double highest = -kInfinity;
  for (const std::size_t c : classes) highest = std::max(highest, scores[c]);
  const auto share = [&](std::size_t c) { return scores[c] == highest ? 1 : std::exp(scores[c] - highest); };
  double total = 0;
  for (const std::size_t c : classes) total += share(c);
  if (!weights.empty()) {
    for (const std::size_t c : classes) weights[c] = sign * share(c) / total;
  }
  return highest + std::log(total);
}

}  // namespace

Target::Target(Scores kind, std::size_t outputs, std::vector<std::size_t> wanted, std::optional<double> threshold)
    : kind_(kind), wanted_(std::move(wanted)), stated_cut_(threshold.value_or(0)), least_margin_(kLeastMargin) {
  const double cut = threshold.value_or(0.5);
  const bool are_logits = kind == Scores::logits;
  last_step_error_ = are_logits ? kLastStepError / (cut * (1 - cut)) : 0;
  if (threshold || outputs <= 2) accepted_ = Range{cut, kInfinity};
  is_linear_ = !are_logits || !threshold || outputs <= 2;
  if (outputs == 1) {
    const double sign = wanted_.front() == 1 ? 1 : -1;
    margins_.push_back({{sign}, are_logits ? -logit(cut) : (1 - sign) / 2 - cut});
    return;
  }
  for (std::size_t c = 0; c < outputs; ++c) {
    if (!std::ranges::binary_search(wanted_, c)) rivals_.push_back(c);
  }
  if (!are_logits && threshold) {
    margins_.push_back({std::vector<double>(outputs), -cut});
    for (const std::size_t own : wanted_) margins_.back().weights[own] = 1;
    return;
  }
  ways_ = wanted_.size();
  // The odds of a set are at most those of its best class, times the number of its classes.
  const double offset = -logit(cut) + (threshold ? std::log(static_cast<double>(ways_)) : 0);
  for (const std::size_t own : wanted_) {
    for (const std::size_t rival : rivals_) {
      margins_.push_back({std::vector<double>(outputs), offset});
      margins_.back().weights[own] = 1;
      margins_.back().weights[rival] = -1;
    }
  }
}

Target::Target(Scores kind, Range interval)
    : kind_(kind), is_interval_(true), end_{0, 0}, accepted_(interval), least_margin_(kLeastValueMargin) {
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

void Target::set_words(std::string name, std::string criterion) {
  name_ = std::move(name);
  criterion_ = std::move(criterion);
}

void Target::win_ties(std::size_t first_rival, bool is_confirmed) {
  // A tie that is won is lifted clear of 0, so that every bound counts it as accepted.
  const double tie = kind_ == Scores::logits || !is_confirmed ? kExactTie : kProbabilityTie;
  for (auto& [weights, offset] : margins_) {
    double& lift = lifts_.emplace_back();
    const auto [lowest, highest] = std::ranges::minmax_element(weights);
    const std::size_t rival = weights.size() == 1 ? 1 - wanted_.front() : lowest - weights.begin();
    if (rival < first_rival || (is_set() && lowest < highest)) continue;
    offset += lift = 2 * tie;
    end_ = {tie, 3 * tie};
  }
}

std::vector<LinearForm> Target::margins_with_ties(std::size_t way, double tie) const {
  std::vector<LinearForm> forms(linear_margins(way).begin(), linear_margins(way).end());
  for (std::size_t m = 0; m < forms.size() && !is_interval_; ++m) {
    const double lift = lifts_.empty() ? 0 : lifts_[way * forms.size() + m];
    forms[m].offset += (lift > 0 ? tie : -tie) - lift;
  }
  return forms;
}

void Target::expect_class(bool obeys_it) {
  has_class_ = true;
  obeys_class_ = obeys_it;
  // Such a model may decide by anything, unless its cut-off is known.
  if (obeys_it && stated_cut_ == 0) accepted_.reset();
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

double Target::log_odds(std::span<const double> scores, std::span<double> weights) const {
  return pooled(scores, wanted_, 1, weights) - pooled(scores, rivals_, -1, weights);
}

LinearForm Target::line_above(std::size_t way, std::span<const double> at, const Extreme& most) const {
  // With d for how far each other class of the set is above the best one, the log odds are
  //   the best score + log(1 + the sum of exp(d)) - pooled(the rivals).
  // Each exp lies below its chord, the log below its tangent, and the convex last term above its tangent.
  const std::size_t best = wanted_[way];
  LinearForm chords{std::vector<double>(at.size()), 1};
  double total = 1;
  for (const std::size_t own : wanted_) {
    if (own == best) continue;
    const auto end = [&](double sign) {
      std::vector<double> weights(at.size());
      weights[own] = sign;
      weights[best] = -sign;
      return sign * most(weights);
    };
    const double high = std::fmin(end(1), 0);
    const double low = std::fmin(std::fmax(end(-1), -kInfinity), high);
    const double slope = high - low > kNarrowestChord ? (std::exp(high) - std::exp(low)) / (high - low) : 0;
    chords.weights[own] = slope;
    chords.weights[best] -= slope;
    chords.offset += std::exp(high) - (slope > 0 ? slope * high : 0);
    total += std::exp(std::clamp(at[own] - at[best], low, high));
  }
  LinearForm line{std::vector<double>(at.size()), std::log(total) + chords.offset / total - 1 - logit(stated_cut_)};
  const double of_rivals = pooled(at, rivals_, -1, line.weights);
  line.offset -= of_rivals + dot(line.weights, at);
  line.weights[best] = 1;
  add_scaled(line.weights, 1 / total, chords.weights);
  return line;
}

double Target::least_over(const Extreme& least) const {
  double best = -kInfinity;
  // By class: the most that a rival is above the way's class, and the least log odds of that against all the rivals.
  std::vector<double> odds(is_linear_ ? 0 : wanted_.size() + rivals_.size());
  for (std::size_t way = 0; way < ways_; ++way) {
    const std::span<const LinearForm> forms = linear_margins(way);
    double worst = kInfinity;
    for (std::size_t m = 0; m < forms.size(); ++m) {
      const double lead = least(forms[m].weights);
      if (std::isnan(lead)) return -kInfinity;
      worst = std::min(worst, lead + forms[m].offset);
      if (!is_linear_) odds[rivals_[m]] = -lead;
    }
    best = std::max(best, worst);
    if (!is_linear_) odds[wanted_[way]] = -pooled(odds, rivals_);
  }
  return is_linear_ ? best : pooled(odds, wanted_) - logit(stated_cut_);
}

double Target::margin(std::span<const double> scores, std::span<double> weights) const {
  if (!has_class_) return margin_of_scores(scores, weights);
  if (!weights.empty()) weights.back() = 0;
  const std::size_t count = scores.size() - 1;
  const double margin = margin_of_scores(scores.first(count), weights.first(std::min(count, weights.size())));
  if (!obeys_class_) return margin;
  const double least = std::max(kPredictedMargin, 4 * safe_margin(0));
  const bool is_wanted =
      std::ranges::any_of(wanted_, [&](std::size_t c) { return scores.back() == static_cast<double>(c); });
  return is_wanted ? std::max(margin, least) : std::min(margin, -least);
}

double Target::margin_of_scores(std::span<const double> scores, std::span<double> weights) const {
  if (!is_linear_) return log_odds(scores, weights) - logit(stated_cut_);
  if (scores.size() == 1 && margins_.size() == 1 && weights.empty())
    return margins_[0].weights[0] * scores[0] + margins_[0].offset;
  const bool are_pairs = margins_.size() > 1 && !is_interval_;
  const LinearForm* deciding = &margins_.front();
  double best = 0;
  for (std::size_t way = 0; way < ways_; ++way) {
    const std::span<const LinearForm> forms = linear_margins(way);
    const LinearForm* tightest = &forms.front();
    double least = 0;
    for (std::size_t m = 0; m < forms.size(); ++m) {
      const double lead = are_pairs ? scores[wanted_[way]] - scores[rivals_[m]] : dot(forms[m].weights, scores);
      if (m == 0 || lead + forms[m].offset < least)
        std::tie(least, tightest) = std::pair(lead + forms[m].offset, &forms[m]);
    }
    if (way == 0 || least > best) std::tie(best, deciding) = std::pair(least, tightest);
  }
  if (!weights.empty()) std::ranges::copy(deciding->weights, weights.begin());
  return best;
}

double Target::lead(std::span<const double> scores, std::span<double> weights) const {
  if (kind_ != Scores::logits || is_interval_ || has_class_ || !last_steps_.empty()) return margin(scores, weights);
  return scores.size() > 1 ? log_odds(scores, weights) : margin(scores, weights) - margins_.front().offset;
}

std::vector<double> Target::weights_of_reasons(std::span<const double> scores) const {
  std::vector<double> weights(scores.size());
  if (rivals_.empty()) {
    static_cast<void>(margin(scores, weights));
    return weights;
  }
  if (kind_ == Scores::logits && wanted_.size() > 1) return {};
  const auto score_of = [&](std::size_t c) { return scores[c]; };
  for (const std::size_t own : wanted_) weights[own] = 1;
  // Of two probabilities, one says all.
  if (kind_ == Scores::logits || wanted_.size() + rivals_.size() > 2)
    weights[std::ranges::max(rivals_, {}, score_of)] = -1;
  return weights;
}

double Target::outcome(std::span<const double> scores) const {
  if (has_class_) scores = scores.first(scores.size() - 1);
  const bool is_single = scores.size() == 1;
  const double only = through(last_steps_, scores[0]);
  if (is_single) scores = {&only, 1};
  if (kind_ == Scores::logarithms) return std::exp(scores[0]);
  if (kind_ == Scores::values) return scores[0];
  const bool is_second = wanted_.front() == 1;
  if (kind_ == Scores::probabilities) {
    if (is_single) return is_second ? only : 1 - only;
    double sum = 0;
    for (const std::size_t own : wanted_) sum += scores[own];
    return sum;
  }
  const double odds = !is_single ? log_odds(scores, {}) : (is_second ? only : -only);
  return 1 / (1 + std::exp(-odds));
}

double Target::safe_margin(double rounding_error) const {
  return std::max(least_margin_, kRoundingFactor * rounding_error) + last_step_error_;
}

std::string key_of(const std::string& target, const Options& options) {
  return fmt::format("{} {} {}", options.threshold.value_or(0),
                     options.model_output ? static_cast<int>(*options.model_output) : -1, target);
}

}  // namespace elsewise
