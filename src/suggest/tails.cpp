#include "suggest/tails.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "suggest/finders.h"
#include "table/cell.h"

namespace elsewise::suggest {
namespace {

constexpr double kTailShare = 0.01;
constexpr double kBulkShare = 1.0 / 8;
/// In a shorter range, even the least change of a whole number has a fair cost.
constexpr double kLeastWholeRange = 40;

/// The bins at the start that hold no more than so many rows.
template <class Bin>
std::ptrdiff_t tail_bins(Bin first, Bin last, double rows) {
  return std::find_if(first, last, [&](std::size_t count) { return (rows -= static_cast<double>(count)) < 0; }) - first;
}

}  // namespace

bool is_stretched(const Description::Feature& feature) {
  const auto& [low, high, counts] = feature.histogram;
  if (feature.type == FeatureType::category || feature.is_derived || counts.empty()) return false;
  if (feature.type == FeatureType::whole && high - low < kLeastWholeRange) return false;
  const double tail = kTailShare * static_cast<double>(std::reduce(counts.begin(), counts.end()));
  const std::ptrdiff_t bulk = std::ssize(counts) - tail_bins(counts.begin(), counts.end(), tail) -
                              tail_bins(counts.rbegin(), counts.rend(), tail);
  return static_cast<double>(bulk) <= kBulkShare * static_cast<double>(counts.size());
}

void find_long_tails(Survey& survey) {
  for (const Description::Feature& feature : survey.found.description.features) {
    const auto column = std::ranges::find(survey.columns, feature.name, &Column::name);
    if (!is_stretched(feature) || column == survey.columns.end() || column->is_derived || column->is_frozen) continue;
    survey.found.rules.scale = Scale::percentile;
    survey.found.evidence["scale"].push_back(fmt::format(
        "\"{}\" runs from {} to {}, but its median is {:.6g}, and 98% of its {}values lie from {:.6g} to {:.6g}.",
        feature.name, spell(feature.low), spell(feature.high), column->quantile(0.5),
        column->codes.empty() ? "" : "ordinary ", column->quantile(kTailShare), column->quantile(1 - kTailShare)));
  }
}

}  // namespace elsewise::suggest
