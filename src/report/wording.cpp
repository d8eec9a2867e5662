#include "report/wording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>

#include "elsewise/error.h"
#include "numeric/decimal.h"
#include "problem/target.h"
#include "report/terminal.h"
#include "table/cell.h"
#include "table/names.h"

namespace elsewise {
namespace {

constexpr std::string_view kDigits = "0123456789";

/// A derived number keeps this many digits, and all those before its point.
constexpr int kReadableDigits = 4;
/// In a letter it keeps this many, and so does a row's own value.
constexpr int kApplicantsDigits = 3;
/// One with no more places than this, such as a sum in cents, is readable as it is.
constexpr int kReadablePlaces = 2;

/// Beside 0 and 1. Any other class may be a rejection, so it is named.
constexpr std::array<std::string_view, 9> kAccepting{"true",    "false",    "yes",      "accept", "accepted",
                                                     "approve", "approved", "approval", "granted"};
constexpr int kMostDigits = std::numeric_limits<double>::max_digits10;
/// A double's shortest spelling without an exponent is no longer than this.
constexpr std::size_t kLongestNumber = 400;

double to_digits(double value, int digits) {
  if (decimal_places(value) <= kReadablePlaces) return value;
  if (std::abs(value) >= std::pow(10.0, digits)) return std::round(value);
  return parse_number(fmt::format("{:.{}g}", value, digits)).value_or(value);
}

std::string without_exponent(double value) {
  std::array<char, kLongestNumber> letters{};
  return {letters.data(),
          std::to_chars(letters.data(), letters.data() + letters.size(), value, std::chars_format::fixed).ptr};
}

/// All the digits of a number. The point is moved in the text, since 100 * 0.07 is not 7.
std::string in_full(const Description::Feature& feature, double value) {
  if (!feature.is_percent && !feature.decimals) return spell(value);
  const std::string text = without_exponent(std::abs(value));
  std::string whole = text.substr(0, text.find('.'));
  std::string places = text.substr(std::min(text.size(), whole.size() + 1));
  if (feature.is_percent) {
    places.resize(std::max<std::size_t>(places.size(), 2), '0');
    whole += places.substr(0, 2);
    places.erase(0, 2);
    whole.erase(0, std::min(whole.find_first_not_of('0'), whole.size() - 1));
  }
  places.resize(std::max<std::size_t>(places.size(), feature.decimals.value_or(0)), '0');
  return fmt::format("{}{}{}{}{}", value < 0 ? "-" : "", whole, places.empty() ? "" : ".", places,
                     feature.is_percent && !feature.unit.starts_with('%') ? "%" : "");
}

/// The first of the values around `value` that fits, with the feature's `decimals` or else as few more as can be.
template <class Fits>
double rounded(const Description::Feature& feature, double value, const Fits& fits) {
  if (!feature.decimals) return value;
  for (int places = *feature.decimals + (feature.is_percent ? 2 : 0);
       places < decimal_places(value) && resolves(std::abs(value), places); ++places) {
    const double nearest = round_to_places(value, places);
    const double other = round_to_places(nearest + std::copysign(std::pow(10.0, -places), value - nearest), places);
    if (fits(nearest, true)) return nearest;
    if (fits(other, false)) return other;
  }
  return value;
}

double rounded_within(const Description::Feature& feature, double value, double end) {
  return rounded(feature, value, [&](double near, bool /*is_nearest*/) {
    return near >= std::min(value, end) && near <= std::max(value, end);
  });
}

/// To the nearest that is still on its side of another value.
double rounded_apart(const Description::Feature& feature, double value, double other) {
  return rounded(feature, value, [&](double near, bool is_nearest) {
    return is_nearest && (value < other ? near < other : near > other || !(value > other));
  });
}

void word_consequence(const Description::Feature& feature, double from, double to, int digits, WordedChange& words) {
  while (digits < kMostDigits && to_digits(from, digits) == to_digits(to, digits)) ++digits;
  const double then = feature.decimals ? rounded_apart(feature, to, from) : to_digits(to, digits);
  words.to = std::string(then == to ? "" : kAbout) + in_full(feature, then);
  if (words.is_filled) return;
  const double now = feature.decimals ? rounded_apart(feature, from, then) : to_digits(from, digits);
  words.from = std::string(now == from ? "" : kAbout) + in_full(feature, now);
}

}  // namespace

std::string in_a_list(std::span<const std::string> parts) {
  if (parts.size() < 2) return parts.empty() ? "" : parts.front();
  return fmt::format("{} and {}", fmt::join(parts.first(parts.size() - 1), ", "), parts.back());
}

std::string criterion_line(const std::string& criterion) {
  return criterion.empty() ? "" : fmt::format("Counts as accepted: {}.\n", printable(criterion));
}

Goal goal_of(const Description& description, const Options& options, const Explanation& result) {
  Goal goal;
  const bool is_opposite = options.target == "opposite" && folded(result.target) != "opposite";
  if (!is_opposite) goal.outcome = description.rules.outcome;
  if (result.is_interval) {
    const std::size_t dots = result.target.find("..");
    goal.low = result.target.substr(0, dots);
    goal.high = result.target.substr(dots + 2);
    return goal;
  }
  if (result.target.empty()) return goal;
  if (options.targets.size() > 1) {
    for (const std::size_t c : classes_in_set(options.targets, description.classes))
      goal.classes.push_back(description.classes[c]);
    if (goal.classes.size() > 1) return goal;
  }
  const double value = parse_number(result.target).value_or(-1);
  const bool is_truth = value == 0 || value == 1;
  goal.is_acceptance = !is_opposite && (is_truth || std::ranges::count(kAccepting, folded(result.target)) > 0);
  goal.classes.assign(goal.is_acceptance ? 0 : 1, result.target);
  return goal;
}

const Description::Feature& feature_named(const Description& description, const std::string& name) {
  const auto feature = std::ranges::find(description.features, name, &Description::Feature::name);
  if (feature == description.features.end()) throw InputError("the answers are not those of this description");
  return *feature;
}

std::string worded(const Description::Feature& feature, const Value& value) {
  const auto* level = std::get_if<std::string>(&value);
  if (level == nullptr)
    return in_full(feature, rounded_apart(feature, std::get<double>(value), std::get<double>(value)));
  // A level that came with the rows is not in the description.
  const auto place = static_cast<std::size_t>(std::ranges::find(feature.levels, *level) - feature.levels.begin());
  return place < feature.level_labels.size() ? feature.level_labels[place] : *level;
}

std::string with_marks(std::string_view plain, const NumberMarks& marks) {
  std::string text(plain);
  const std::size_t first = std::min(text.find_first_of(kDigits), text.size());
  const std::size_t point = std::min(text.find_first_not_of(kDigits, first), text.size());
  if (text[point] == '.') text[point] = marks.decimal;
  for (std::size_t at = point; at > first + 3; at -= 3) text.insert(at - 3, marks.thousands);
  return text;
}

std::string with_unit_in_front(std::string text, std::string_view unit) {
  if (const std::size_t first = text.find_first_of(kDigits); first != std::string::npos) text.insert(first, unit);
  return text;
}

std::string WordedChange::advice(std::string_view unit) const {
  return fmt::format("{}{}{}{}", to, unit, further.empty() ? "" : " or somewhat ", further);
}

WordedChange worded(const Description& description, const Answer& answer, const Change& change) {
  const Description::Feature& feature = feature_named(description, change.feature);
  const double* number = std::get_if<double>(&change.from);
  WordedChange words{.from = "(empty)", .is_filled = change.is_filled || (number != nullptr && std::isnan(*number))};
  if (std::holds_alternative<std::string>(change.to)) {
    if (!words.is_filled) words.from = worded(feature, change.from);
    words.to = worded(feature, change.to);
    return words;
  }
  const double from = number != nullptr ? *number : std::numeric_limits<double>::quiet_NaN();
  double to = std::get<double>(change.to);
  if (feature.is_derived) {
    word_consequence(feature, from, to, kReadableDigits, words);
    return words;
  }
  // Going further was not tried against the policies, and a consequence is that of the exact value.
  const bool may_round = description.rules.policies.empty() && answer.consequences.empty();
  if (change.range && change.range->low < change.range->high) {
    words.low = in_full(feature, rounded_within(feature, change.range->low, to));
    words.high = in_full(feature, rounded_within(feature, change.range->high, to));
  } else if (!change.range && change.further && *change.further != to) {
    if (may_round) to = rounded_within(feature, to, *change.further);
    // Rounding may use up all the room, and nothing is less than 0%.
    if (*change.further != to) words.further = *change.further > to ? "more" : "less";
  }
  words.to = in_full(feature, to);
  if (!words.is_filled) words.from = in_full(feature, rounded_apart(feature, from, to));
  return words;
}

WordedChange worded_for_applicant(const Description& description, const Answer& answer, Change change) {
  const Description::Feature& feature = feature_named(description, change.feature);
  change.range.reset();
  if (feature.type == FeatureType::whole || !description.rules.policies.empty()) change.further.reset();
  WordedChange words = worded(description, answer, change);
  if (feature.type == FeatureType::category) return words;
  const double to = std::get<double>(change.to);
  const double from = words.is_filled ? std::numeric_limits<double>::quiet_NaN() : std::get<double>(change.from);
  if (feature.is_derived) {
    word_consequence(feature, from, to, kApplicantsDigits, words);
  } else if (!words.is_filled && !feature.decimals) {
    int digits = kApplicantsDigits;
    while (digits < kMostDigits && (to_digits(from, digits) - to) * (from - to) <= 0) ++digits;
    words.from = std::string(to_digits(from, digits) == from ? "" : kAbout) + in_full(feature, to_digits(from, digits));
  }
  for (std::string* end : {&words.from, &words.to}) {
    const std::size_t start = end->starts_with(kAbout) ? kAbout.size() : 0;
    const auto value = end->find('e', start) == std::string::npos ? std::nullopt : parse_number(end->substr(start));
    if (value) *end = end->substr(0, start) + without_exponent(*value);
  }
  return words;
}

}  // namespace elsewise
