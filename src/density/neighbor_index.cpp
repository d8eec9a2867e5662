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

std::span<const Neighbor> NeighborIndex::nearest(std::span<const double> numbers, std::span<const int> levels,
                                                 std::size_t count, Norm norm, Workspace& workspace) const {
  auto& [encoded, bounds, nearest, blocks, candidates, neighbors] = workspace;
  const std::size_t n = scales_.size();
  count = std::min(count, data_.size());
  encoded.clear();
  for (std::size_t i = 0; i < n; ++i) encoded.push_back(encode(numbers[i], i));
  const ScanQuery query{norm, encoded, levels};

  // The limit is the count-th distance so far, widened by twice the most that float32 can be off.
  const double rounding = 4.0 * std::numeric_limits<float>::epsilon() * static_cast<double>(n + 2);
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
    limit = static_cast<float>(power(norm, root(norm, workspace.nearest[count]) * (1 + rounding) + rounding));
  };

  // 1. Bound every block, and scan the closest until there is a limit.
  const std::size_t groups = (used_.size() + kBlock - 1) / kBlock;
  bounds.resize(groups * kBlock);
  for (std::size_t group = 0; group < groups; ++group) {
    scan_boxes(query, box_ends_.data() + group * 2 * n * kBlock, box_levels_.data() + group * categories_ * kBlock,
               bounds.data() + group * kBlock);
  }
  std::fill(bounds.begin() + std::ssize(used_), bounds.end(), kFar);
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
  std::ranges::sort(neighbors, [](const Neighbor& a, const Neighbor& b) {
    return a.distance < b.distance || (a.distance == b.distance && a.row < b.row);
  });
  return std::span(neighbors).first(std::min(count, neighbors.size()));
}

}  // namespace elsewise
