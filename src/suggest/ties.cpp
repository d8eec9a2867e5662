// Columns whose value is settled by another's, such as a level's name by its number.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "suggest/finders.h"

namespace elsewise::suggest {
namespace {

/// `together` allows only the values that the data has, which suits only a column whose values recur.
constexpr std::size_t kMostTiedValues = 1000;
constexpr std::size_t kRowsPerTiedValue = 5;

/// By row, the place of its value among a column's distinct ones, or -1.
struct Coded {
  Column* column;
  std::vector<int> places;
  std::vector<ValueCount> counts;
};

Coded coded(Column& column) {
  Coded result{&column, {}, count_values(column.cells)};
  for (const double cell : column.cells) {
    const auto count = std::ranges::lower_bound(result.counts, cell, {}, &ValueCount::value);
    result.places.push_back(std::isnan(cell) ? -1 : static_cast<int>(count - result.counts.begin()));
  }
  return result;
}

/// Whether rows that agree in `key` agree in `other`, and not by chance.
bool settles(const Coded& key, const Coded& other) {
  std::vector<int> partners(key.counts.size(), -1);
  double breaks = 0;
  for (std::size_t row = 0; row < key.places.size(); ++row) {
    const int own = other.places[row];
    if (key.places[row] < 0 || own < 0) continue;
    int& partner = partners[key.places[row]];
    if (partner >= 0 && partner != own) return false;
    if (partner >= 0)
      breaks += 1 - static_cast<double>(other.counts[own].rows) / static_cast<double>(key.places.size());
    partner = own;
  }
  return breaks >= kLeastBreaks;
}

void propose_tie(Survey& survey, const Coded& key, std::span<Column* const> members) {
  std::vector<std::string> names;
  for (const Column* member : members) names.push_back(member->name);
  const std::string fact = fmt::format("Each of the {} values of \"{}\" always comes with the same {}",
                                       key.counts.size(), names.front(), quoted_list(std::span(names).subspan(1)));
  if (std::ranges::any_of(members, &Column::has_missing)) {
    survey.found.remarks.push_back(fact + ". But some of these cells are missing, so `together` is not suggested.");
    return;
  }
  for (Column* member : members) member->is_tied = true;
  survey.found.evidence["together"].push_back(fmt::format("{}, on all {} rows.", fact, survey.rows));
  survey.found.rules.together.push_back(std::move(names));
}

}  // namespace

void find_ties(Survey& survey) {
  std::vector<Coded> all;
  for (Column& column : survey.columns) {
    const std::size_t values = column.counts.size();
    if (!column.is_derived && values > 1 && values <= std::min(kMostTiedValues, survey.rows / kRowsPerTiedValue))
      all.push_back(coded(column));
  }
  // A column settles only those with no more values, and then also all that they settle.
  std::ranges::stable_sort(all, std::greater{}, [](const Coded& each) { return each.counts.size(); });
  std::set<const Column*> settled;
  for (auto key = all.begin(); key != all.end(); ++key) {
    if (settled.contains(key->column)) continue;
    std::vector<Column*> members{key->column};
    for (auto other = key + 1; other != all.end(); ++other) {
      if (settles(*key, *other)) members.push_back(other->column);
    }
    settled.insert(members.begin(), members.end());
    if (members.size() > 1) propose_tie(survey, *key, members);
  }
}

}  // namespace elsewise::suggest
