#include <fmt/format.h>
#include <fmt/ranges.h>

#include "elsewise/report.h"
#include "report/language.h"
#include "report/wording.h"

namespace elsewise {
namespace {

/// As in $5.
bool has_unit_in_front(const Description::Feature& feature) {
  static const Language kEnglish("en");
  return kEnglish.goes_before(feature.unit);
}

std::string unit_after_number(const Description::Feature& feature) {
  if (has_unit_in_front(feature)) return {};
  const bool is_joined = feature.unit == "%" || (feature.is_percent && feature.unit.starts_with('%'));
  return feature.unit.empty() || is_joined ? feature.unit : " " + feature.unit;
}

std::string in_quotes(std::string_view text) { return fmt::format("\"{}\"", text); }

/// With the rules' `numbers`, if they have any, and with a unit that goes in front.
WordedChange worded_with_marks(const Description& description, const Answer& answer, const Change& change) {
  WordedChange words = worded(description, answer, change);
  if (std::holds_alternative<std::string>(change.to)) return words;
  const Description::Feature& feature = feature_named(description, change.feature);
  const auto marks = marks_in(description.rules.numbers);
  for (std::string* number : {&words.from, &words.to, &words.low, &words.high}) {
    if (marks) *number = with_marks(*number, *marks);
    if (has_unit_in_front(feature)) *number = with_unit_in_front(*number, feature.unit);
  }
  return words;
}

/// What a feature is to become.
std::string new_value(const Description::Feature& feature, const WordedChange& words) {
  if (feature.type == FeatureType::category) return in_quotes(words.to);
  const std::string unit = unit_after_number(feature);
  if (words.low == words.high) return words.advice(unit);
  if (words.low != words.to && words.high != words.to)
    return fmt::format("between {} and {}{}", words.low, words.high, unit);
  // The far end is said too, since nothing was proved beyond it.
  const bool is_top = words.to == words.high;
  return fmt::format("{}{} or {} to {}", words.to, unit, is_top ? "less, down" : "more, up",
                     is_top ? words.low : words.high);
}

std::string clauses(const Description& description, const Answer& answer, std::span<const Change> changes) {
  std::vector<std::string> parts;
  std::vector<std::string> lacking;
  std::vector<std::string> enough;
  for (const Change& change : changes) {
    const Description::Feature& feature = feature_named(description, change.feature);
    const WordedChange words = worded_with_marks(description, answer, change);
    if (words.is_filled && !feature.is_derived) {
      lacking.push_back(feature.label);
      enough.push_back(new_value(feature, words));
      continue;
    }
    const std::string now = feature.type == FeatureType::category ? in_quotes(words.from) : words.from;
    parts.push_back(
        fmt::format("{} is {} (now {})", feature.label, new_value(feature, words), words.is_filled ? "empty" : now));
  }
  if (!lacking.empty())
    parts.push_back(fmt::format("you provide {}: {} would be enough", in_a_list(lacking), in_a_list(enough)));
  return in_a_list(parts);
}

/// Consequences are those of the answer's own values, so these are named where the sentence allowed others.
std::string consequences_said(const Description& description, const Answer& answer) {
  if (answer.consequences.empty()) return {};
  std::vector<std::string> points;
  for (const Change& change : answer.changes) {
    const WordedChange words = worded_with_marks(description, answer, change);
    if (words.low == words.high && words.further.empty()) continue;
    const Description::Feature& feature = feature_named(description, change.feature);
    points.push_back(fmt::format("{} at {}{}", feature.label, words.to, unit_after_number(feature)));
  }
  return fmt::format(" {}, {}.", points.empty() ? "As a result" : "With " + in_a_list(points),
                     clauses(description, answer, answer.consequences));
}

std::string wanted_outcome(const Goal& goal) {
  if (!goal.outcome.empty()) return "The outcome is " + goal.outcome;
  if (goal.is_acceptance) return "Accepted";
  if (!goal.classes.empty()) return fmt::format(R"(The outcome is "{}")", fmt::join(goal.classes, R"(" or ")"));
  if (goal.low.empty()) return fmt::format("The value is at most {}", goal.high);
  if (goal.high.empty()) return fmt::format("The value is at least {}", goal.low);
  return fmt::format("The value is between {} and {}", goal.low, goal.high);
}

std::string without_answer(const Options& options, Status status) {
  if (status == Status::bad_row) return "This row could not be read.";
  const std::string_view kind = options.lof.enabled ? "realistic change" : "change";
  if (status == Status::impossible) return fmt::format("No {} within the rules gives the wanted outcome.", kind);
  return fmt::format("No {} was found that gives the wanted outcome; one may still exist.", kind);
}

}  // namespace

std::vector<std::string> sentences(const Description& description, const Options& options, const Explanation& result) {
  const std::string broken = in_a_list(result.broken_policies);
  if (result.answers.empty())
    return {(broken.empty() ? "" : "This row breaks " + broken + ". ") + without_answer(options, result.status)};
  std::vector<std::string> all;
  for (const Answer& answer : result.answers) {
    std::string& text = all.emplace_back(wanted_outcome(goal_of(description, options, result)) +
                                         (answer.changes.empty() ? " as it is" : " if "));
    text += clauses(description, answer, answer.changes) + '.' + consequences_said(description, answer);
    if (!broken.empty()) text += fmt::format(" This meets {}, which the row now breaks.", broken);
  }
  return all;
}

}  // namespace elsewise
