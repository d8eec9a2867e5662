#include "problem/target.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "elsewise/error.h"
#include "table/cell.h"
#include "table/names.h"

namespace elsewise {
namespace {

/// The least margin asked of any answer, in logits.
constexpr double kLeastMargin = 1e-5;
/// The rounding error is an estimate; another runtime adds its terms in another order.
constexpr double kRoundingFactor = 4;
/// How far a float32 sigmoid or softmax may be from the true probability.
constexpr double kProbabilityError = 4e-7;

}  // namespace

Target::Target(std::size_t wanted, std::optional<double> threshold) : wanted_(wanted), threshold_(threshold) {}

double Target::lead(std::span<const double> scores, bool against_all, std::span<double> weights) const {
  if (scores.size() == 1) {
    const double sign = wanted_ == 1 ? 1 : -1;
    if (!weights.empty()) weights[0] = sign;
    return sign * scores[0];
  }
  std::size_t rival = wanted_ == 0 ? 1 : 0;
  for (std::size_t c = rival; c < scores.size(); ++c) {
    if (c != wanted_ && scores[c] > scores[rival]) rival = c;
  }
  const auto share = [&](std::size_t c) {
    return c == rival ? 1 : (against_all && c != wanted_ ? std::exp(scores[c] - scores[rival]) : 0);
  };
  double total = 0;
  for (std::size_t c = 0; c < scores.size(); ++c) total += share(c);
  for (std::size_t c = 0; c < weights.size(); ++c) weights[c] = c == wanted_ ? 1 : -share(c) / total;
  return scores[wanted_] - scores[rival] - std::log(total);
}

double Target::margin(std::span<const double> scores, std::span<double> weights) const {
  return lead(scores, threshold_.has_value(), weights) - cut_off();
}

double Target::cut_off() const { return threshold_ ? std::log(*threshold_ / (1 - *threshold_)) : 0; }

std::vector<Target::LinearMargin> Target::linear_margins(std::size_t scores) const {
  if (scores == 1) return {{{wanted_ == 1 ? 1.0 : -1.0}, -cut_off()}};
  std::vector<LinearMargin> margins;
  for (std::size_t rival = 0; rival < scores; ++rival) {
    if (rival == wanted_) continue;
    auto& weights = margins.emplace_back(LinearMargin{std::vector<double>(scores), -cut_off()}).weights;
    weights[wanted_] = 1;
    weights[rival] = -1;
  }
  return margins;
}

double Target::probability(std::span<const double> scores) const { return 1 / (1 + std::exp(-lead(scores, true, {}))); }

double Target::safe_margin(double rounding_error) const {
  const double probability = threshold_.value_or(0.5);
  return std::max(kLeastMargin, kRoundingFactor * rounding_error) +
         kProbabilityError / (probability * (1 - probability));
}

std::size_t predicted_class(std::span<const double> scores) {
  if (scores.size() == 1) return scores[0] > 0 ? 1 : 0;
  return static_cast<std::size_t>(std::ranges::max_element(scores) - scores.begin());
}

std::optional<std::size_t> wanted_class(const std::string& target, std::span<const std::string> classes) {
  if (const auto named = find_name(target, classes); named && !target.empty()) return named;
  if (target == "opposite") {
    if (classes.size() == 2) return std::nullopt;
    throw InputError(fmt::format("--target opposite needs two classes, but the model has {}", quoted_list(classes)));
  }
  const auto place_of = [&](std::optional<double> value) {
    return static_cast<std::size_t>(std::ranges::find(classes, value, parse_number) - classes.begin());
  };
  if (target.empty()) {
    if (classes.size() == 2 && place_of(0) < 2 && place_of(1) < 2) return place_of(1);
    throw InputError(fmt::format("say with --target which class is wanted: {}", quoted_list(classes)));
  }
  if (const auto value = parse_number(target); value && place_of(value) < classes.size()) return place_of(value);
  throw InputError(
      fmt::format("--target: \"{}\" is not a class of the model, which has {}", target, quoted_list(classes)));
}

}  // namespace elsewise
