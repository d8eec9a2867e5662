#include "problem/accepted_rows.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <utility>

#include "numeric/scan.h"

namespace elsewise {

AcceptedRows::AcceptedRows(const Space& space, const Dataset& data, std::vector<std::uint32_t> rows)
    : space_(&space), rows_(std::move(rows)) {
  const std::size_t places = (rows_.size() + kBlock - 1) / kBlock * kBlock;
  numbers_.resize(places * space.numbers.size());
  levels_.resize(places * space.categories.size());
  for (std::size_t place = 0; place < rows_.size(); ++place) {
    const std::size_t lane = place % kBlock;
    const auto numbers = data.numbers(rows_[place]);
    const auto levels = data.levels(rows_[place]);
    for (std::size_t i = 0; i < numbers.size(); ++i)
      numbers_[(place - lane) * numbers.size() + i * kBlock + lane] = space.numbers[i].centred(numbers[i]);
    for (std::size_t c = 0; c < levels.size(); ++c)
      levels_[(place - lane) * levels.size() + c * kBlock + lane] = levels[c];
  }
}

std::vector<std::uint32_t> AcceptedRows::near(const Point& point, std::span<const Axis> axes, std::size_t count) const {
  if (rows_.empty()) return {};
  std::vector<float> centre;
  std::vector<float> weights;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    centre.push_back(space_->numbers[i].centred(point.numbers[i]));
    // The scan counts 2 for a level, so the squares are made four times as large too.
    weights.push_back(static_cast<float>(2 * axes[i].up * space_->numbers[i].range()));
  }

  // A distance's bits, which sort as it does, and below them its row.
  std::vector<std::uint64_t> ranked;
  ranked.reserve(2 * count + kBlock);
  float limit = std::numeric_limits<float>::infinity();
  const auto keep_nearest = [&] {
    if (ranked.size() <= count) return;
    std::ranges::nth_element(ranked, ranked.begin() + static_cast<std::ptrdiff_t>(count));
    limit = std::bit_cast<float>(static_cast<std::uint32_t>(ranked[count] >> 32U));
    ranked.resize(count);
  };
  std::array<float, kBlock> distances{};
  for (std::size_t first = 0; first < rows_.size(); first += kBlock) {
    std::uint32_t within = scan_rows({Norm::two, centre, point.levels, weights}, numbers_.data() + first * axes.size(),
                                     levels_.data() + first * point.levels.size(), limit, distances.data());
    for (; within != 0; within &= within - 1) {
      const std::size_t lane = std::countr_zero(within);
      if (first + lane < rows_.size())
        ranked.push_back(std::uint64_t{std::bit_cast<std::uint32_t>(distances[lane])} << 32U | rows_[first + lane]);
    }
    if (ranked.size() >= 2 * count) keep_nearest();
  }
  keep_nearest();
  std::ranges::sort(ranked);
  return {ranked.begin(), ranked.end()};
}

}  // namespace elsewise
