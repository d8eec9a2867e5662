#include "explain/confirm.h"

#include <fmt/format.h>

#include <algorithm>

#include "explain/comparison.h"
#include "problem/target.h"
#include "space/row_codec.h"

namespace elsewise {
namespace {

/// The original's margin is this small where only rounding can have turned its verdict.
constexpr double kRoundedMargin = 1e-3;

/// A row that was explained, or one of its answers.
struct Line {
  std::size_t row;
  std::size_t option;  ///< 0 for the row itself.
};

Mismatch mismatch_of(const Comparison& comparison, std::size_t point, const Target& target, const Explanation& result,
                     std::size_t option, bool has_policies) {
  const std::string what = option == 0 ? "this row" : fmt::format("option {}", option);
  if (comparison.differs(point)) {
    if (comparison.rounded_numbers(point).empty())
      return {fmt::format("for {} {}", what, comparison.difference(point))};
    return {fmt::format("{} is within rounding of a cut, where the model and its conversion differ", what), true};
  }
  const double margin = target.margin(comparison.original(point));
  const bool is_claimed = option > 0 || result.status == Status::already;
  // Without a `predict`, the gate's own verdict on a row that is accepted by too little stands.
  // A row that breaks a policy, or lacks a cell for one, is not `already` whatever the model says.
  const bool is_held_back = !result.broken_policies.empty() || (has_policies && result.status == Status::bad_row);
  const bool is_judged = is_claimed || (target.obeys_class() && !is_held_back);
  if (!is_judged || target.accepts(margin) == is_claimed) return {};
  return {fmt::format("the model itself {} {}, and its conversion does not", is_claimed ? "rejects" : "accepts", what),
          std::abs(margin) < kRoundedMargin};
}

}  // namespace

std::vector<Mismatch> known_mismatches(const Prepared& prepared, const Table& rows, const Options& options) {
  const Original& original = prepared.original.value();
  if (!original.verdict_fault.empty() &&
      read_targets(original.model->outline, original.model->bound->outputs(), options).front().obeys_class())
    return std::vector(rows.size(), Mismatch{original.verdict_fault});
  std::vector<Mismatch> mismatches(rows.size());
  if (std::ranges::all_of(original.missing_faults, &std::string::empty)) return mismatches;
  const RowCodec codec(prepared.space, rows);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto reading = codec.read(row);
    for (const std::size_t feature : reading.missing) {
      if (reading.fault.empty() && mismatches[row].reason.empty())
        mismatches[row].reason = original.missing_faults[feature];
    }
  }
  return mismatches;
}

void confirm(const Prepared& prepared, const Table& rows, const Options& options, std::span<const Explanation> results,
             std::span<Mismatch> mismatches) {
  // The answers' cells are spelt plainly, and so is a row's once it has been written.
  const RowCodec codec(prepared.space, rows);
  Table table(rows.columns());
  std::vector<Line> lines;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (!mismatches[row].reason.empty() || results[row].target.empty()) continue;
    auto reading = codec.read(row);
    prepared.data.fill(reading.point, reading.missing);
    table.add_row(codec.write(row, reading.point, reading.point));
    lines.push_back({row, 0});
    for (const Answer& answer : results[row].answers) {
      if (answer.status == Status::already) continue;
      table.add_row(answer.cells);
      lines.push_back({row, lines.back().option + 1});
    }
  }

  const PreparedModel& original = *prepared.original.value().model;
  for (const Pattern& pattern : patterns_of(prepared, table)) {
    const std::vector<Target> targets = read_targets(original.outline, original.bound->outputs(), options);
    const Comparison comparison(prepared, original, pattern);
    for (std::size_t point = 0; point < pattern.points.size(); ++point) {
      const auto [row, option] = lines[pattern.tags[point]];
      const Target& target = *std::ranges::find(targets, results[row].target, &Target::name);
      if (mismatches[row].reason.empty())
        mismatches[row] =
            mismatch_of(comparison, point, target, results[row], option, !prepared.rules.policies.empty());
    }
  }
}

}  // namespace elsewise
