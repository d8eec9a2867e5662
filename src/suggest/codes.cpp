// Special codes: a few whole values that recur, and stand apart from a column's others.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "suggest/finders.h"
#include "table/cell.h"

namespace elsewise::suggest {
namespace {

struct CodeLimits {
  static constexpr std::size_t kMostAtAnEnd = 4;
  /// Fewer rows may be strays.
  static constexpr std::size_t kLeastRows = 5;
  /// Distinct values that must remain, to show what is usual.
  static constexpr std::size_t kLeastOrdinary = 3;
  /// Gaps, in usual steps between the ordinary values. A negative value is suspect already, so it needs less.
  static constexpr double kNegativeGap = 3;
  static constexpr double kFarGap = 10;
  /// A far value that does not look like 99 must also lie this many ranges away.
  static constexpr double kFarRanges = 2;
  /// -1 has no gap to 0, so it must be this many times more frequent, or rarer than a 0 that is the mode.
  static constexpr std::size_t kJump = 3;
};

using Counts = std::span<const ValueCount>;

double usual_step(Counts counts) {
  std::vector<double> steps;
  for (std::size_t k = 1; k < counts.size(); ++k) steps.push_back(counts[k].value - counts[k - 1].value);
  const auto middle = steps.begin() + std::ssize(steps) / 2;
  std::ranges::nth_element(steps, middle);
  return *middle;
}

/// Each is whole, and recurs or stands right beside one that does, as 96 beside 98.
bool recur(Counts codes) {
  return std::ranges::all_of(codes, [&](const ValueCount& code) {
    const auto vouches = [&](const ValueCount& other) {
      return other.rows >= CodeLimits::kLeastRows && std::abs(other.value - code.value) <= CodeLimits::kMostAtAnEnd;
    };
    return code.value == std::floor(code.value) && std::ranges::any_of(codes, vouches);
  });
}

/// 96 to 99, 996 to 999, and so on.
bool looks_like_nines(const ValueCount& code) {
  const double size = std::abs(code.value);
  return size > 90 && std::pow(10.0, std::ceil(std::log10(size + 1))) - size <= CodeLimits::kMostAtAnEnd;
}

bool are_far(Counts codes, Counts others) {
  if (!recur(codes)) return false;
  const double gap = std::max(codes.front().value - others.back().value, others.front().value - codes.back().value);
  const bool is_remote = gap >= CodeLimits::kFarRanges * (others.back().value - others.front().value);
  return (is_remote || std::ranges::all_of(codes, looks_like_nines)) && gap >= CodeLimits::kFarGap * usual_step(others);
}

bool are_negative_codes(Counts codes, Counts others) {
  const ValueCount& last = codes.back();
  const ValueCount& next = others.front();
  if (last.value >= 0 || next.value < 0 || !recur(codes)) return false;
  if (next.value - last.value >= CodeLimits::kNegativeGap * usual_step(others)) return true;
  const bool is_cliff = next.rows > CodeLimits::kJump * last.rows &&
                        next.rows == std::ranges::max(others, {}, &ValueCount::rows).rows && next.rows >= kLeastBreaks;
  const bool is_spike = last.rows > CodeLimits::kJump * next.rows && last.rows >= kLeastBreaks;
  // A scale such as -1, 0, 1, 2 has too few values to tell.
  return codes.size() == 1 && others.size() > 2 * CodeLimits::kMostAtAnEnd && (is_cliff || is_spike);
}

/// Moves the codes at one end out of `counts`, as many as can be.
void take_codes(std::vector<ValueCount>& counts, bool at_top, std::vector<ValueCount>& taken) {
  for (std::size_t size = CodeLimits::kMostAtAnEnd; size > 0; --size) {
    if (counts.size() < size + CodeLimits::kLeastOrdinary) continue;
    const Counts all(counts);
    const Counts codes = at_top ? all.last(size) : all.first(size);
    const Counts others = at_top ? all.first(all.size() - size) : all.subspan(size);
    if (!are_far(codes, others) && !are_negative_codes(codes, others)) continue;
    taken.insert(taken.end(), codes.begin(), codes.end());
    counts = std::vector(others.begin(), others.end());
    return;
  }
}

/// A negative code of other columns needs no more evidence where all else is 0 or more.
void take_known_codes(std::vector<ValueCount>& counts, const std::set<double>& known, std::vector<ValueCount>& taken) {
  const auto others = std::ranges::lower_bound(counts, 0, {}, &ValueCount::value);
  const auto is_known = [&](const ValueCount& count) { return known.contains(count.value); };
  if (others == counts.begin() || std::cmp_less(counts.end() - others, CodeLimits::kLeastOrdinary)) return;
  // -1 is also the natural neighbour of 0.
  if (!std::all_of(counts.begin(), others, is_known) || others->value - (others - 1)->value <= 1) return;
  taken.insert(taken.end(), counts.begin(), others);
  counts.erase(counts.begin(), others);
}

}  // namespace

void find_codes(Survey& survey) {
  std::map<Column*, std::vector<ValueCount>> taken;
  std::set<double> known;
  for (Column& column : survey.columns) {
    if (!column.is_free()) continue;
    std::vector<ValueCount>& codes = taken[&column];
    // Codes at one end widen the range by which those at the other are judged.
    for (const bool at_top : {false, true, false}) take_codes(column.counts, at_top, codes);
    for (const ValueCount& code : codes) known.insert(code.value);
  }
  for (auto& [column, codes] : taken) {
    take_known_codes(column->counts, known, codes);
    if (codes.empty()) continue;
    std::ranges::sort(codes, {}, &ValueCount::value);
    std::vector<std::string> parts;
    for (const auto& [value, rows] : codes) {
      column->codes.push_back(value);
      parts.push_back(fmt::format("{} in {} row{}", spell(value), rows, rows == 1 ? "" : "s"));
    }
    const std::string evidence =
        fmt::format("Likely codes, not amounts: {}. The other values run from {} to {}.", fmt::join(parts, ", "),
                    spell(column->counts.front().value), spell(column->counts.back().value));
    survey.propose(*column, "special", evidence).special = column->codes;
  }
}

}  // namespace elsewise::suggest
