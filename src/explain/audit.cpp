#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "explain/blockers.h"
#include "explain/criterion.h"
#include "explain/each_row.h"
#include "explain/grouping.h"
#include "explain/tally.h"
#include "table/message.h"
#include "table/names.h"

namespace elsewise {
namespace {

std::vector<Grouping> groupings_of(const Space& space, const Groups& groups) {
  const auto& [columns, is_crossed, reference] = groups;
  if (is_crossed && columns.size() < 2) throw OptionError("`cross=True` needs at least two columns in `by=...`");
  if (!reference.empty() && reference.size() != columns.size()) {
    throw OptionError("`reference` needs one value for each column of `by=...`, but has {} for {}", reference.size(),
                      columns.size());
  }
  std::vector<Grouping> groupings;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (std::ranges::count(columns, folded(columns[c]), folded) > 1)
      throw OptionError("`by`: \"{}\" is named twice", columns[c]);
    if (is_crossed) continue;
    groupings.emplace_back(space, std::vector{columns[c]}, reference.empty() ? reference : std::vector{reference[c]});
  }
  if (is_crossed) groupings.emplace_back(space, columns, reference);
  return groupings;
}

/// Also fills in, by row, the rules that keep it from an answer.
std::vector<Explanation> explain_with_blockers(const Prepared& prepared, const Table& rows, const Options& options,
                                               std::span<std::vector<std::string>> blocking) {
  return explain_each_row(prepared, rows, options, [&](const Run& run, std::size_t row, Workspace& workspace) {
    Explanation result;
    const Subject subject(run, row, workspace, result);
    run.solve(subject, result);
    blocking[row].clear();
    if (!result.answers.empty()) return result;
    auto [rules, is_cut_short] = blockers(run, subject, run.start_clock());
    if (is_cut_short) blocking[row].emplace_back("(not all were tried within the time limit)");
    for (Blocker& blocker : rules) {
      // Several conditions may share a label.
      if (std::ranges::count(blocking[row], blocker.rule) == 0) blocking[row].push_back(std::move(blocker.rule));
    }
    return result;
  });
}

}  // namespace

Audit Explainer::audit(const Batches& batches, const std::string& by, const Options& options) const {
  Groups groups;
  if (!by.empty()) groups.columns.push_back(by);
  return audit_by(batches, groups, options);
}

Audit Explainer::audit_by(const Batches& batches, const Groups& groups, const Options& options) const {
  std::vector<Grouping> groupings = groupings_of(prepared_->space, groups);
  Tally all;
  std::vector<std::map<std::string, Tally>> tallies(groupings.size());
  for (std::optional<Table> next = batches(); next;) {
    const Table rows = *std::move(next);
    next = batches();
    std::vector<std::vector<std::string>> names;
    for (Grouping& grouping : groupings) {
      names.push_back(grouping.groups_of(rows));
      // A misspelt reference is refused as soon as that is certain.
      if (!next) static_cast<void>(grouping.reference());
    }
    std::vector<std::vector<std::string>> blocking(rows.size());
    const std::vector<Explanation> results = explain_with_blockers(*prepared_, rows, options, blocking);
    for (std::size_t row = 0; row < results.size(); ++row) {
      all.add(results[row], blocking[row]);
      for (std::size_t g = 0; g < groupings.size(); ++g) tallies[g][names[g][row]].add(results[row], blocking[row]);
    }
  }
  Audit audit{{}, overall_figures(all), criterion_of(*prepared_, options)};
  for (std::size_t g = 0; g < groupings.size(); ++g) {
    audit.by += (g == 0 ? "" : ", ") + groupings[g].name();
    for (Audit::Figure& figure : group_figures(tallies[g], groupings[g].reference())) {
      if (groupings.size() > 1) figure.by = groupings[g].name();
      audit.figures.push_back(std::move(figure));
    }
  }
  return audit;
}

}  // namespace elsewise
