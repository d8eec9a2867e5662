// Pairs of numbers of which one is never above the other, though their values overlap.
#include <fmt/format.h>

#include <algorithm>

#include "space/rules/rule_errors.h"
#include "suggest/finders.h"
#include "table/cell.h"

namespace elsewise::suggest {
namespace {

/// A pair that chance has not broken on this many rows is given up, since it hardly limits an answer.
constexpr std::size_t kRowsForOneBreak = 1000;

struct Inequality {
  std::size_t rows = 0;    ///< On which both have an ordinary value.
  std::size_t breaks = 0;  ///< Of those, with the larger number from another row.
};

std::optional<Inequality> never_above(const Column& small, const Column& large) {
  if (small.counts.back().value <= large.counts.front().value) return std::nullopt;
  Inequality found;
  bool is_ever_below = false;
  double stranger = std::nan("");
  for (std::size_t row = 0; row < small.cells.size(); ++row) {
    if (!small.is_ordinary(row) || !large.is_ordinary(row)) continue;
    const double own = small.cells[row];
    if (own > large.cells[row]) return std::nullopt;
    is_ever_below = is_ever_below || own < large.cells[row];
    found.breaks += own > stranger ? 1 : 0;
    stranger = large.cells[row];
    if (++found.rows == kRowsForOneBreak && found.breaks == 0) return std::nullopt;
  }
  return is_ever_below && found.breaks >= kLeastBreaks ? std::optional(found) : std::nullopt;
}

/// The condition that neither has a code. Empty if they have none.
std::string without_codes(const Column& small, const Column& large) {
  std::vector<std::string> tests;
  for (const Column* column : {&small, &large}) {
    std::vector<std::string> codes(column->codes.size());
    std::ranges::transform(column->codes, codes.begin(), spell);
    if (!codes.empty())
      tests.push_back(fmt::format("{} not in [{}]", in_expression(column->name), fmt::join(codes, ", ")));
  }
  return fmt::format("{}", fmt::join(tests, " and "));
}

void propose_inequality(Survey& survey, const Column& small, const Column& large, const Inequality& inequality) {
  const Condition condition{fmt::format("{} <= {}", in_expression(small.name), in_expression(large.name)),
                            without_codes(small, large)};
  const std::string fact =
      fmt::format("holds on all {} rows{}", inequality.rows, condition.when.empty() ? "" : " without a code");
  if (small.has_missing || large.has_missing) {
    survey.found.remarks.push_back(fmt::format(
        "{} {} that have both. As a [[require]], it would refuse the rows that lack one.", condition.that, fact));
    return;
  }
  survey.found.evidence[entry("require", survey.found.rules.requirements.size())] = {
      fmt::format("This {}. With the rows paired at random, {} break it.", fact, inequality.breaks)};
  survey.found.rules.requirements.push_back(condition);
}

}  // namespace

void find_inequalities(Survey& survey) {
  std::vector<const Column*> numbers;
  for (const Column& column : survey.columns) {
    if (column.number && !column.is_derived && column.counts.size() > 1) numbers.push_back(&column);
  }
  const auto are_tied = [&](std::size_t a, std::size_t b) {
    return std::ranges::any_of(survey.found.rules.together, [&](const std::vector<std::string>& names) {
      return std::ranges::count(names, numbers[a]->name) > 0 && std::ranges::count(names, numbers[b]->name) > 0;
    });
  };
  std::vector<std::map<std::size_t, Inequality>> above(numbers.size());
  for (std::size_t a = 0; a < numbers.size(); ++a) {
    for (std::size_t b = 0; b < numbers.size(); ++b) {
      const auto inequality = a == b ? std::nullopt : never_above(*numbers[a], *numbers[b]);
      if (inequality) above[a].emplace(b, *inequality);
    }
  }
  for (std::size_t a = 0; a < numbers.size(); ++a) {
    for (const auto& larger : above[a]) {
      // a <= m and m <= b say it already, if m always has an ordinary value.
      const auto is_between = [&](const auto& middle) {
        const Column& column = *numbers[middle.first];
        return !column.has_missing && column.codes.empty() && above[middle.first].contains(larger.first);
      };
      if (std::ranges::none_of(above[a], is_between) && !are_tied(a, larger.first))
        propose_inequality(survey, *numbers[a], *numbers[larger.first], larger.second);
    }
  }
}

}  // namespace elsewise::suggest
