#include <fmt/format.h>

#include <algorithm>

#include "explain/blockers.h"
#include "explain/each_row.h"
#include "explain/tally.h"
#include "table/cell.h"
#include "table/names.h"

namespace elsewise {
namespace {

/// More than a report can show, and a sign of an id or an amount.
constexpr std::size_t kMostGroups = 100;

/// Tells each row's group. Cells that differ only as a level's spellings may are one group.
class Grouping {
 public:
  Grouping(const Space& space, std::string by) : space_(space), by_(std::move(by)) {}

  std::vector<std::string> groups_of(const Table& rows) {
    std::vector<std::string> groups(rows.size());
    if (by_.empty()) return groups;
    const auto column = find_name(by_, rows.columns());
    const auto one_hot = std::ranges::find(space_.categories, by_, &Category::name);
    if (!column && one_hot == space_.categories.end()) {
      throw InputError(
          fmt::format("--by: {} has no column \"{}\"{}", rows.source(), by_, nearest_hint(by_, rows.columns())));
    }
    if (column && differs_from_a_namesake(rows, *column))
      throw InputError(fmt::format("--by: more than one column of {} is named \"{}\"", rows.source(), by_));
    const RowCodec codec(space_, rows);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (column) {
        groups[row] = name_of(trim(rows.cell(row, *column)));
      } else if (const auto reading = codec.read(row); reading.fault.empty()) {
        const int level = reading.point.levels[one_hot - space_.categories.begin()];
        if (level >= 0) groups[row] = one_hot->names[level];
      }
    }
    return groups;
  }

 private:
  const std::string& name_of(std::string_view cell) {
    // 1.0 is the code 1, but 1.10 is not the code 1.1.
    const bool has_idle_zero = cell.ends_with(".0") || cell.ends_with(",0");
    const std::string_view whole = cell.substr(0, cell.size() - (has_idle_zero ? 2 : 0));
    const std::string& name = names_.try_emplace(folded(parse_number(whole) ? whole : cell), cell).first->second;
    if (names_.size() > kMostGroups) {
      throw InputError(
          fmt::format("--by: \"{}\" has more than {} values; add a column that puts them in bands", by_, kMostGroups));
    }
    return name;
  }

  const Space& space_;
  std::string by_;
  std::map<std::string, std::string> names_;  ///< The first spelling of each group.
};

}  // namespace

Audit Explainer::audit(const Batches& batches, const std::string& by, const Options& options) const {
  Grouping grouping(prepared_->space, by);
  std::map<std::string, Tally> tallies;
  while (const std::optional<Table> rows = batches()) {
    const std::vector<std::string> groups = grouping.groups_of(*rows);
    std::vector<std::vector<std::string>> blocking(rows->size());
    const auto explain = [&](const Run& run, std::size_t row, Workspace& workspace) {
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
    };
    const std::vector<Explanation> results = explain_each_row(*prepared_, *rows, options, explain);
    for (std::size_t row = 0; row < results.size(); ++row) tallies[groups[row]].add(results[row], blocking[row]);
  }
  return {by, audit_figures(tallies, !by.empty())};
}

}  // namespace elsewise
