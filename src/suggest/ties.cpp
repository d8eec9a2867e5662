// Columns whose value is settled by another's, such as a level's name by its number.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "space/rules/inferred.h"
#include "suggest/finders.h"

namespace elsewise::suggest {
namespace {

/// `together` allows only the values that the data has, which suits only a column whose values recur.
constexpr std::size_t kRowsPerTiedValue = 5;
constexpr std::size_t kMostTiedValues = 1000;
/// A number with more values is an amount, unless it numbers some levels: up to so many, with few gaps.
constexpr std::size_t kMostTariffs = 5;
constexpr std::size_t kMostNumberedLevels = 24;

/// Amounts recur together where a person has several rows, and that is no rule.
bool is_amount(const Column& column) {
  const std::size_t values = column.counts.size();
  if (column.number == nullptr || column.label == Column::Label::postcode || values <= kMostTariffs) return false;
  return !column.number->whole || values > kMostNumberedLevels ||
         column.counts.back().value - column.counts.front().value > 2 * static_cast<double>(values);
}

/// Whether, among the first so many rows, those that agree in `key` agree in `other`, and not by chance.
bool settles(const Column& key, const Column& other, std::size_t rows) {
  std::map<double, double> partners;
  std::size_t breaks = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    if (std::isnan(key.cells[row] + other.cells[row])) return false;
    const auto [partner, is_new] = partners.try_emplace(key.cells[row], other.cells[row]);
    if (partner->second != other.cells[row] || partners.size() > kMostTiedValues) return false;
    // Here the row before stands for a stranger.
    breaks += !is_new && other.cells[row - 1] != other.cells[row] ? 1 : 0;
  }
  return breaks >= kLeastBreaks;
}

}  // namespace

void find_ties(Survey& survey) {
  std::vector<Column*> all;
  for (Column& column : survey.columns) {
    const std::size_t values = column.counts.size();
    if (!column.is_derived && !column.is_tied && values > 1 && values <= survey.sample_rows / kRowsPerTiedValue &&
        !is_amount(column))
      all.push_back(&column);
  }
  // A column settles only those with no more values, and then also all that they settle.
  std::vector<std::size_t> keys(all.size());
  std::iota(keys.begin(), keys.end(), 0);
  std::ranges::stable_sort(keys, std::greater{}, [&](std::size_t k) { return all[k]->counts.size(); });
  for (const std::size_t k : keys) {
    Column& key = *all[k];
    if (key.is_tied) continue;
    std::vector<std::string> names{key.name};
    for (std::size_t o = k - std::min(k, kNearColumns); o < std::min(all.size(), k + kNearColumns + 1); ++o) {
      if (o == k || !settles(key, *all[o], survey.sample_rows)) continue;
      survey.complete();
      if (!settles(key, *all[o], survey.rows)) continue;
      key.is_tied = all[o]->is_tied = true;
      names.push_back(all[o]->name);
    }
    if (!key.is_tied) continue;
    survey.found.inferred[mark_of(names)] = fmt::format("on all {} rows, the first settles the rest", survey.rows);
    survey.found.together.push_back(std::move(names));
  }
}

}  // namespace elsewise::suggest
