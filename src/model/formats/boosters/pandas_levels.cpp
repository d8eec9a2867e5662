#include "model/formats/boosters/pandas_levels.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <set>
#include <utility>

#include "elsewise/error.h"
#include "table/cell.h"

namespace elsewise::lightgbm_import {
namespace {

/// The fewest levels of which the column's values could be the codes.
double levels_needed(const SeenColumn& column) {
  double needed = 0;
  for (const double value : column.values) {
    if (value < 0 || value != std::floor(value)) return HUGE_VAL;
    needed = std::max(needed, value + 1);
  }
  return needed;
}

/// Whether each level is its own code, so that the list changes nothing.
bool is_identity(const LevelList& list) {
  double code = 0;
  return std::ranges::all_of(list.levels, [&](const std::string& level) { return parse_number(level) == code++; });
}

/// Whether a column of plain numbers, with these values, would pass for one that has the list's levels.
bool passes_for(const SeenColumn& column, const LevelList& list) {
  std::set<double> numbers;
  for (const std::string& level : list.levels) {
    if (const auto number = parse_number(level)) numbers.insert(*number);
  }
  return !numbers.empty() && std::ranges::all_of(column.values, [&](double value) { return numbers.contains(value); });
}

/// How a way to hand out the lists compares with the default. Where several ways meet, the greatest counts.
enum class Reading : std::uint8_t { impossible, same, different };

Reading changed_if(bool is_changed, Reading before) {
  return is_changed && before == Reading::same ? Reading::different : before;
}

/// Whether the lists can be handed out in another way that fits the file, and changes a score without making a cell an
/// unknown level. Column by column, `best[k]` speaks of the ways that have handed out the first k lists.
bool has_other_reading(const std::vector<SeenColumn>& columns, const std::vector<LevelList>& lists) {
  std::vector<bool> recodes;
  recodes.reserve(lists.size());
  for (const LevelList& list : lists) recodes.push_back(!is_identity(list));
  std::vector<Reading> best{Reading::same};
  best.resize(lists.size() + 1, Reading::impossible);
  std::size_t own = 0;  // The list that the next category gets by default.
  for (const SeenColumn& column : columns) {
    const double needed = levels_needed(column);
    const bool may_be_plain = !column.is_category || passes_for(column, lists[own]);
    std::set<std::string_view> known;
    if (column.is_category) known.insert(lists[own].levels.begin(), lists[own].levels.end());
    const auto is_known = [&](const std::string& level) { return known.contains(level); };

    std::vector<Reading> next(best.size(), Reading::impossible);
    for (std::size_t k = 0; k < best.size(); ++k) {
      if (best[k] == Reading::impossible) continue;
      if (may_be_plain) next[k] = std::max(next[k], changed_if(column.is_category && recodes[own], best[k]));
      if (k == lists.size() || needed > static_cast<double>(lists[k].levels.size())) continue;
      if (column.is_category) {
        if (k != own && std::ranges::none_of(lists[k].levels, is_known)) continue;
        next[k + 1] = changed_if(k != own && lists[k].levels != lists[own].levels, best[k]);
      } else if (lists[k].storage != Storage::text || passes_for({}, lists[k])) {
        // An ordered category, unless its levels are words: those would be refused as numbers.
        next[k + 1] = changed_if(recodes[k], best[k]);
      }
    }
    best = std::move(next);
    if (column.is_category) ++own;
  }
  return best.back() == Reading::different;
}

bool fit_the_categories(const std::vector<SeenColumn>& columns, const std::vector<LevelList>& lists) {
  std::size_t own = 0;
  for (const SeenColumn& column : columns) {
    if (!column.is_category) continue;
    if (own == lists.size() || levels_needed(column) > static_cast<double>(lists[own].levels.size())) return false;
    ++own;
  }
  return own == lists.size();
}

}  // namespace

void require_lists_of_categories(const std::vector<SeenColumn>& columns, const std::vector<LevelList>& lists) {
  if (lists.empty() || (fit_the_categories(columns, lists) && !has_other_reading(columns, lists))) return;
  throw InputError(
      "the file does not show which columns its pandas categories belong to; train with every such column, ordered "
      "ones "
      "too, and no other in categorical_feature, and with levels that are words; or train on their codes");
}

}  // namespace elsewise::lightgbm_import
