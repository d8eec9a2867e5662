#include "report/letter_sentences.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "space/rules/keys.h"
#include "table/cell.h"
#include "table/names.h"

namespace elsewise {
namespace {

/// Whole numbers that all lie here may be years, which have no mark between thousands.
constexpr Range kYears{1800, 2200};

bool means_yes(const std::string& word) { return folded(word) == "true" || folded(word) == "yes"; }
bool is_yes_or_no(const std::string& word) {
  return means_yes(word) || folded(word) == "false" || folded(word) == "no";
}

auto count_digits(std::string_view words) {
  return std::ranges::count_if(words, [](char letter) { return letter >= '0' && letter <= '9'; });
}

}  // namespace

std::string with_capital(std::string_view text) {
  std::string all;
  for_each_character(text, [&](int character, std::string_view bytes) {
    if (!all.empty() || character < 0) {
      all += bytes;
      return;
    }
    std::array<utf8proc_uint8_t, 4> capital{};
    all.append(capital.begin(), capital.begin() + utf8proc_encode_char(utf8proc_totitle(character), capital.data()));
  });
  return all;
}

LetterSentences::LetterSentences(const Description& description, const Language& language,
                                 std::span<const Answer> advice)
    : description_(description),
      language_(language),
      advice_(advice),
      marks_(marks_in(description.rules.numbers.empty() ? language.say("numbers") : description.rules.numbers)
                 .value_or(NumberMarks{})) {}

std::string LetterSentences::decision(const Explanation& result, const Goal& goal) const {
  if (result.status == Status::bad_row) return language_.say("unreadable");
  if (result.is_borderline) return language_.say("borderline");
  std::string wanted = goal.outcome;
  const auto is_word = [](const std::string& name) { return !parse_number(name); };
  if (wanted.empty() && !goal.classes.empty() && std::ranges::all_of(goal.classes, is_word)) {
    for (const std::string& name : goal.classes) {
      const std::string own = in_quotes(name);
      wanted = wanted.empty() ? own : language_.say("either", fmt::arg("first", wanted), fmt::arg("second", own));
    }
    wanted = language_.say("result", fmt::arg("classes", wanted));
  }
  const std::string key = result.status == Status::already ? "accepted" : "declined";
  return language_.say(wanted.empty() ? key : key + "_for", fmt::arg("goal", wanted));
}

std::string LetterSentences::reason(const Reason& reason) const {
  // The rules' text speaks of a value, such as one that is too high, and so is not true of an empty cell.
  if (reason.has_own_text && !reason.is_missing) return reason.text;
  if (reason.kind == Reason::Kind::model) return language_.say("other_model");
  std::vector<std::string> labels;
  for (const std::string& name : reason.features) {
    // A row may go without an inferred group, and so have features that are not described.
    const auto feature = std::ranges::find(description_.features, name, &Description::Feature::name);
    labels.push_back(feature == description_.features.end() ? name : feature->label);
  }
  const std::string features = fmt::to_string(fmt::join(labels, ", "));
  if (reason.kind == Reason::Kind::features)
    return with_capital(reason.is_missing ? language_.say("no_information", fmt::arg("label", features)) : features);
  const bool has_label = std::ranges::count(description_.rules.policies, reason.name, &Condition::label) > 0;
  return with_capital(language_.say(has_label ? "policy" : "unnamed_policy", fmt::arg("label", reason.name),
                                    fmt::arg("features", features)));
}

std::string LetterSentences::attempt(const Description::Feature& feature) const {
  const Direction direction =
      feature.type == FeatureType::category ? Direction::any : rules_of(description_.rules, feature.name).direction;
  const std::string verb = direction == Direction::up ? "raising" : "lowering";
  return with_capital(language_.say(direction == Direction::any ? "changing" : verb, fmt::arg("label", feature.label)));
}

std::string LetterSentences::in_quotes(const std::string& text) const {
  return language_.say("quoted", fmt::arg("text", text));
}

std::string LetterSentences::level(const Description::Feature& feature, const std::string& words) const {
  // Among other levels, "NO" may be a country.
  if (!is_yes_or_no(words) || !std::ranges::all_of(feature.levels, is_yes_or_no)) return in_quotes(words);
  return in_quotes(language_.say(means_yes(words) ? "yes" : "no"));
}

/// "from 2 to 5 years": a unit that follows its number is said only after the last.
std::string LetterSentences::number(const Description::Feature& feature, std::string_view plain, bool is_last) const {
  const bool is_rounded = plain.starts_with(kAbout);
  if (is_rounded) plain.remove_prefix(kAbout.size());
  if (plain.ends_with('%')) plain.remove_suffix(1);
  const bool may_be_year =
      feature.type == FeatureType::whole && feature.low >= kYears.low && feature.high <= kYears.high;
  std::string text = with_marks(plain, {may_be_year ? "" : marks_.thousands, marks_.decimal});
  std::string unit = feature.unit;
  if (feature.is_percent || unit.starts_with('%')) text = language_.say("percent", fmt::arg("number", text));
  if (unit.starts_with('%')) unit = trim(std::string_view(feature.unit).substr(1));
  if (language_.goes_before(unit)) {
    text = with_unit_in_front(text, unit);
  } else if (is_last && !unit.empty()) {
    text += ' ' + unit;
  }
  return is_rounded ? language_.say("about", fmt::arg("value", text)) : text;
}

/// A small change needs more places, as in "from 99.1% to 99%". The other advice must not then say "from 99%".
std::string LetterSentences::own_value(const Change& change, std::string words) const {
  for (const Answer& answer : advice_) {
    for (const Change& other : answer.changes) {
      if (other.feature != change.feature || (other.to > other.from) != (change.to > change.from)) continue;
      std::string there = worded_for_applicant(description_, answer, other).from;
      if (count_digits(there) > count_digits(words)) words = std::move(there);
    }
  }
  return words;
}

WrittenChange LetterSentences::change(const Answer& answer, const Change& change, bool is_truth) const {
  const Description::Feature& feature = feature_named(description_, change.feature);
  const WordedChange words = worded_for_applicant(description_, answer, change);
  const bool is_switch = is_truth && (words.from + words.to == "01" || words.from + words.to == "10");
  WrittenChange written;
  std::string verb = "change";
  if (is_switch) {
    written = {in_quotes(language_.say("no")), in_quotes(language_.say("yes")), ""};
    if (words.to == "0") std::swap(written.from, written.to);
  } else if (feature.type == FeatureType::category) {
    written = {level(feature, words.from), level(feature, words.to), ""};
  } else {
    written = {number(feature, own_value(change, words.from), false), number(feature, words.to, true), ""};
    verb = change.to > change.from ? "raise" : "lower";
  }
  if (words.is_filled) written.from.clear();
  if (feature.is_derived) {
    verb = words.is_filled ? "follows_filled" : "follows";
  } else if (words.is_filled) {
    verb = answer.changes.size() == 1 ? "provide" : "provide_with_others";
  }
  const std::string to = words.further.empty()
                             ? written.to
                             : language_.say(fmt::format("or_{}", words.further), fmt::arg("value", written.to));
  written.sentence = with_capital(
      language_.say(verb, fmt::arg("label", feature.label), fmt::arg("from", written.from), fmt::arg("to", to)));
  return written;
}

}  // namespace elsewise
