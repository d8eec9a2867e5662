#include "density/neighbor_index.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "density/blocks.h"
#include "numeric/norm.h"
#include "numeric/scan.h"

namespace elsewise {
namespace {

constexpr float kFar = std::numeric_limits<float>::infinity();

/// Blocks scanned in order of their bounds. They bring the limit near its final value; sorting the rest does not pay.
constexpr std::size_t kFirstBlocks = 4;

template <class Visit>
void for_each_bit(std::uint32_t bits, const Visit& visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<std::uint32_t>(std::countr_zero(bits)));
}

}  // namespace

NeighborIndex::NeighborIndex(const Space& space, const Dataset& data)
    : data_(data), categories_(space.categories.size()) {
  for (const Number& number : space.numbers) {
    lows_.push_back(number.low);
    scales_.push_back(1 / number.range());
  }
  for_each_block(space, data, [&](std::span<const std::uint32_t> rows) { add_block(rows); });
}

float NeighborIndex::encode(double value, std::size_t number) const {
  return static_cast<float>((value - lows_[number]) * scales_[number]);
}

void NeighborIndex::add_block(std::span<const std::uint32_t> rows) {
  const std::size_t block = used_.size();
  const std::size_t n = scales_.size();
  const std::size_t group = block / kBlock;
  used_.push_back(~std::uint32_t{0} >> (kBlock - rows.size()));
  rows_.insert(rows_.end(), rows.begin(), rows.end());
  rows_.resize(used_.size() * kBlock, rows.front());
  const auto filled = std::span(rows_).last(kBlock);

  box_ends_.resize((group + 1) * 2 * n * kBlock, kFar);
  for (std::size_t i = 0; i < n; ++i) {
    for (const std::uint32_t row : filled) numbers_.push_back(encode(data_.numbers(row)[i], i));
    const auto [low, high] = std::ranges::minmax(std::span(numbers_).last(kBlock));
    const std::size_t at = (group * n + i) * 2 * kBlock + block % kBlock;
    box_ends_[at] = low;
    box_ends_[at + kBlock] = high;
  }
  box_levels_.resize((group + 1) * categories_ * kBlock);
  for (std::size_t c = 0; c < categories_; ++c) {
    for (const std::uint32_t row : filled) {
      levels_.push_back(data_.levels(row)[c]);
      box_levels_[(group * categories_ + c) * kBlock + block % kBlock] |= level_bit(levels_.back());
    }
  }
}

double NeighborIndex::distance(std::span<const double> numbers, std::span<const int> levels, std::size_t row,
                               Norm norm) const {
  // Differences are taken in raw units, so that rows on opposite sides of a point tie exactly.
  double sum = 0;
  const auto other = data_.numbers(row);
  for (std::size_t i = 0; i < other.size(); ++i) {
    sum = accumulate(norm, sum, std::abs(numbers[i] - other[i]) * scales_[i]);
  }
  int differing = 0;
  for (std::size_t c = 0; c < categories_; ++c) differing += static_cast<int>(levels[c] != data_.levels(row)[c]);
  return norm == Norm::infinity ? std::max(sum, std::min(1.0, 1.0 * differing)) : root(norm, sum + 2 * differing);
}

float NeighborIndex::widened(double distance, Norm norm) const {
  const double rounding = 4.0 * std::numeric_limits<float>::epsilon() * static_cast<double>(scales_.size() + 2);
  return static_cast<float>(power(norm, distance * (1 + rounding) + rounding));
}

ScanQuery NeighborIndex::bound_blocks(std::span<const double> numbers, std::span<const int> levels, Norm norm,
                                      Workspace& workspace) const {
  const std::size_t n = scales_.size();
  workspace.query.clear();
  for (std::size_t i = 0; i < n; ++i) workspace.query.push_back(encode(numbers[i], i));
  const ScanQuery query{norm, workspace.query, levels};
  const std::size_t groups = (used_.size() + kBlock - 1) / kBlock;
  workspace.bounds.resize(groups * kBlock);
  for (std::size_t group = 0; group < groups; ++group) {
    scan_boxes(query, box_ends_.data() + group * 2 * n * kBlock, box_levels_.data() + group * categories_ * kBlock,
               workspace.bounds.data() + group * kBlock);
  }
  std::fill(workspace.bounds.begin() + std::ssize(used_), workspace.bounds.end(), kFar);
  return query;
}

std::span<const Neighbor> NeighborIndex::within(const Point& point, double radius, Norm norm,
                                                Workspace& workspace) const {
  const ScanQuery query = bound_blocks(point.numbers, point.levels, norm, workspace);
  const float limit = widened(radius, norm);
  workspace.neighbors.clear();
  std::array<float, kBlock> distances{};
  for (std::size_t block = 0; block < used_.size(); ++block) {
    if (workspace.bounds[block] > limit) continue;
    const std::uint32_t near = scan_rows(query, numbers_.data() + block * scales_.size() * kBlock,
                                         levels_.data() + block * categories_ * kBlock, limit, distances.data());
    for_each_bit(near & used_[block], [&](std::uint32_t place) {
      const std::uint32_t row = rows_[block * kBlock + place];
      const double exact = distance(point.numbers, point.levels, row, norm);
      if (exact <= radius) workspace.neighbors.push_back({exact, row});
    });
  }
  std::ranges::sort(workspace.neighbors, std::less{});
  return workspace.neighbors;
}

std::span<const Neighbor> NeighborIndex::nearest(std::span<const double> numbers, std::span<const int> levels,
                                                 std::size_t count, Norm norm, Workspace& workspace) const {
  auto& [encoded, bounds, nearest, blocks, candidates, neighbors] = workspace;
  const std::size_t n = scales_.size();
  count = std::min(count, data_.size());
  const ScanQuery query = bound_blocks(numbers, levels, norm, workspace);

  // The limit is the count-th distance so far.
  float limit = kFar;
  nearest.assign(1 + padded(count), kFar);
  nearest[0] = 0;
  candidates.clear();
  const auto scan = [&](std::size_t block) {
    std::array<float, kBlock> distances;  // NOLINT(cppcoreguidelines-pro-type-member-init): the kernel fills it
    const std::uint32_t within = scan_rows(query, numbers_.data() + block * n * kBlock,
                                           levels_.data() + block * categories_ * kBlock, limit, distances.data());
    if ((within & used_[block]) == 0) return;
    for_each_bit(within & used_[block], [&](std::uint32_t place) {
      workspace.candidates.emplace_back(distances[place], rows_[block * kBlock + place]);
    });
    keep_least(workspace.nearest, distances.data(), within & used_[block]);
    limit = widened(root(norm, workspace.nearest[count]), norm);
  };

  // 1. Scan the closest blocks until there is a limit.
  for (std::size_t scanned = 0; scanned < used_.size() && (limit == kFar || scanned < kFirstBlocks); ++scanned) {
    const std::size_t block = place_of_least(bounds);
    if (bounds[block] > limit || bounds[block] == kFar) break;
    bounds[block] = kFar;
    scan(block);
  }

  // 2. Scan the others that may still hold a nearer row.
  blocks.resize(bounds.size());
  const std::size_t open = list_at_most(bounds, std::min(limit, std::numeric_limits<float>::max()), blocks.data());
  for (const std::uint32_t block : std::span(blocks).first(open)) {
    if (bounds[block] <= limit) scan(block);
  }

  // 3. Rank the survivors exactly.
  neighbors.clear();
  for (const auto& [approximate, row] : candidates) {
    if (approximate <= limit) neighbors.push_back({distance(numbers, levels, row, norm), row});
  }
  std::ranges::sort(neighbors, std::less{});
  return std::span(neighbors).first(std::min(count, neighbors.size()));
}

}  // namespace elsewise
