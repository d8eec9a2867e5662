#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "elsewise/error.h"
#include "elsewise/report.h"
#include "table/cell.h"
#include "table/names.h"

namespace elsewise {
namespace {

/// Values are never rounded here: a rounder one might not be accepted.
std::string clause(const Description::Feature& feature, const Change& change) {
  if (const auto* level = std::get_if<std::string>(&change.to))
    return fmt::format(R"({} is "{}" (now "{}"))", feature.label, *level, std::get<std::string>(change.from));
  const double to = std::get<double>(change.to);
  const std::string now = spell(std::get<double>(change.from));
  const std::string unit = feature.unit.empty() || feature.unit == "%" ? feature.unit : " " + feature.unit;
  const auto [low, high] = change.range.value_or(Range{to, to});
  if (low == high) return fmt::format("{} is {}{} (now {})", feature.label, spell(to), unit, now);
  if (low != to && high != to)
    return fmt::format("{} is between {} and {}{} (now {})", feature.label, spell(low), spell(high), unit, now);
  // The far end is said too, since nothing was proved beyond it.
  return fmt::format("{} is {}{} or {} to {} (now {})", feature.label, spell(to), unit,
                     to == high ? "less, down" : "more, up", spell(to == high ? low : high), now);
}

/// Any other class may be a rejection, so it is named. So is one that the user did not choose: 1 often means
/// "defaults".
constexpr std::array<std::string_view, 7> kAccepting{"1", "true", "yes", "accept", "accepted", "approve", "approved"};

std::string wanted_outcome(const Options& options, const Explanation& result) {
  const bool is_chosen = !options.target.empty() && options.target != "opposite";
  const bool accepts = is_chosen && std::ranges::count(kAccepting, folded(result.target)) > 0;
  if (!result.is_interval) return accepts ? "Accepted" : fmt::format(R"(The outcome is "{}")", result.target);
  const std::size_t dots = result.target.find("..");
  const std::string low = result.target.substr(0, dots);
  const std::string high = result.target.substr(dots + 2);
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
  if (result.answers.empty()) return {without_answer(options, result.status)};
  std::vector<std::string> all;
  for (const Answer& answer : result.answers) {
    std::string& text =
        all.emplace_back(wanted_outcome(options, result) + (answer.changes.empty() ? " as it is" : " if "));
    for (const Change& change : answer.changes) {
      const auto feature = std::ranges::find(description.features, change.feature, &Description::Feature::name);
      if (feature == description.features.end()) throw InputError("the answers are not those of this description");
      if (&change != &answer.changes.front()) text += &change == &answer.changes.back() ? " and " : ", ";
      text += clause(*feature, change);
    }
    text += '.';
  }
  return all;
}

}  // namespace elsewise
