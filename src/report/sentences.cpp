#include <fmt/format.h>

#include "elsewise/report.h"
#include "report/wording.h"
#include "table/cell.h"

namespace elsewise {
namespace {

std::string unit_after_number(const Description::Feature& feature) {
  return feature.unit.empty() || feature.unit == "%" ? feature.unit : " " + feature.unit;
}

std::string clause(const Description::Feature& feature, const Change& change) {
  const auto [now, then] = worded(feature, change);
  if (std::holds_alternative<std::string>(change.to))
    return fmt::format(R"({} is "{}" (now "{}"))", feature.label, then, now);
  const double to = std::get<double>(change.to);
  const std::string unit = unit_after_number(feature);
  const auto [low, high] = change.range.value_or(Range{to, to});
  if (low == high) return fmt::format("{} is {}{} (now {})", feature.label, then, unit, now);
  if (low != to && high != to)
    return fmt::format("{} is between {} and {}{} (now {})", feature.label, spell(low), spell(high), unit, now);
  // The far end is said too, since nothing was proved beyond it.
  return fmt::format("{} is {}{} or {} to {} (now {})", feature.label, spell(to), unit,
                     to == high ? "less, down" : "more, up", spell(to == high ? low : high), now);
}

std::string clauses(const Description& description, std::span<const Change> changes) {
  std::vector<std::string> parts;
  for (const Change& change : changes) parts.push_back(clause(feature_named(description, change.feature), change));
  return in_a_list(parts);
}

/// Consequences are those of the answer's own values, so these are named where the sentence gave ranges.
std::string consequences_said(const Description& description, const Answer& answer) {
  if (answer.consequences.empty()) return {};
  std::vector<std::string> points;
  for (const Change& change : answer.changes) {
    if (!change.range || change.range->low == change.range->high) continue;
    const Description::Feature& feature = feature_named(description, change.feature);
    points.push_back(fmt::format("{} at {}{}", feature.label, worded(feature, change).to, unit_after_number(feature)));
  }
  return fmt::format(" {}, {}.", points.empty() ? "As a result" : "With " + in_a_list(points),
                     clauses(description, answer.consequences));
}

std::string wanted_outcome(const Options& options, const Explanation& result) {
  if (!result.is_interval)
    return means_acceptance(options, result) ? "Accepted" : fmt::format(R"(The outcome is "{}")", result.target);
  const auto [low, high] = interval_ends(result);
  if (low.empty()) return fmt::format("The value is at most {}", high);
  if (high.empty()) return fmt::format("The value is at least {}", low);
  return fmt::format("The value is between {} and {}", low, high);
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
    std::string& text =
        all.emplace_back(wanted_outcome(options, result) + (answer.changes.empty() ? " as it is" : " if "));
    text += clauses(description, answer.changes) + '.' + consequences_said(description, answer);
    if (!broken.empty()) text += fmt::format(" This meets {}, which the row now breaks.", broken);
  }
  return all;
}

}  // namespace elsewise
