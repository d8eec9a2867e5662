#include "density/blocks.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "numeric/scan.h"

namespace elsewise {
namespace {

using Rows = std::span<std::uint32_t>;

/// A sample of this many rows shows well enough which feature varies most.
constexpr std::size_t kSample = 256;

std::map<int, std::size_t> level_counts(const Dataset& data, Rows rows, std::size_t category, std::size_t stride) {
  std::map<int, std::size_t> counts;
  for (std::size_t i = 0; i < rows.size(); i += stride) ++counts[data.levels(rows[i])[category]];
  return counts;
}

/// The variance of a feature's encoded coordinates.
double variance(const Space& space, const Dataset& data, Rows rows, std::size_t feature) {
  const std::size_t stride = 1 + rows.size() / kSample;
  const std::size_t sampled = (rows.size() + stride - 1) / stride;
  const auto count = static_cast<double>(sampled);
  double sum = 0;
  double squares = 0;
  if (feature >= space.numbers.size()) {
    for (const auto& level : level_counts(data, rows, feature - space.numbers.size(), stride)) {
      squares += static_cast<double>(level.second * level.second);
    }
    return 1 - squares / (count * count);
  }
  for (std::size_t i = 0; i < rows.size(); i += stride) {
    const double value = (data.numbers(rows[i])[feature] - space.numbers[feature].low) / space.numbers[feature].range();
    sum += value;
    squares += value * value;
  }
  return squares / count - (sum / count) * (sum / count);
}

/// Reorders the rows into two parts, and returns the size of the first.
std::size_t split(const Space& space, const Dataset& data, Rows rows) {
  std::size_t widest = 0;
  double most = 0;
  for (std::size_t feature = 0; feature < space.size(); ++feature) {
    const double spread = variance(space, data, rows, feature);
    if (spread > most) std::tie(most, widest) = std::pair(spread, feature);
  }
  const std::size_t half = (rows.size() / kBlock + 1) / 2 * kBlock;
  if (most == 0) return half;
  if (widest < space.numbers.size()) {
    std::ranges::nth_element(rows, rows.begin() + static_cast<std::ptrdiff_t>(half), {},
                             [&](std::uint32_t row) { return data.numbers(row)[widest]; });
    return half;
  }
  // Deal the levels, most frequent first, to whichever side has fewer rows.
  const std::size_t category = widest - space.numbers.size();
  std::vector<std::pair<std::size_t, int>> levels;
  for (const auto& [level, count] : level_counts(data, rows, category, 1)) levels.emplace_back(count, level);
  std::ranges::sort(levels, std::greater{});
  std::set<int> first_side;
  std::size_t first_size = 0;
  std::size_t second_size = 0;
  for (const auto& [count, level] : levels) {
    if (first_size <= second_size) first_side.insert(level);
    (first_size <= second_size ? first_size : second_size) += count;
  }
  std::partition(rows.begin(), rows.end(),
                 [&](std::uint32_t row) { return first_side.contains(data.levels(row)[category]); });
  return first_size;
}

}  // namespace

void for_each_block(const Space& space, const Dataset& data,
                    const std::function<void(std::span<const std::uint32_t>)>& take) {
  std::vector<std::uint32_t> order(data.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<Rows> open{order};
  while (!open.empty()) {
    const Rows rows = open.back();
    open.pop_back();
    if (rows.size() <= kBlock) {
      take(rows);
      continue;
    }
    const std::size_t first = split(space, data, rows);
    open.push_back(rows.subspan(first));
    open.push_back(rows.first(first));
  }
}

}  // namespace elsewise
