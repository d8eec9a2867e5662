// Kernels for distances from one point to many, in float32, dispatched at run time. Distances are power sums.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "elsewise/options.h"

namespace elsewise {

/// Rows in a block, and boxes in a block of boxes.
inline constexpr std::size_t kBlock = 32;

struct ScanQuery {
  Norm norm;
  std::span<const float> numbers;
  std::span<const std::int32_t> levels;
  std::span<const float> weights{};  ///< Factors on the numbers' differences, or none. Only for rows in the 2-norm.
};

/// The bit that stands for a level in a box's set of levels. Levels may share one, which only weakens a bound.
constexpr std::int32_t level_bit(std::int32_t level) { return 1 << (level % 31); }

/// Distances to kBlock rows, stored by column. Returns a bit for each that is at most `limit`.
std::uint32_t scan_rows(const ScanQuery& query, const float* numbers, const std::int32_t* levels, float limit,
                        float* distances);

/// Distances to kBlock boxes: for each number a column of low ends then one of high ends, and for each category a
/// column of sets of levels.
void scan_boxes(const ScanQuery& query, const float* ends, const std::int32_t* sets, float* distances);

/// For these two, the number of values is a multiple of kBlock.
std::size_t place_of_least(std::span<const float> values);
/// Lists the places of the values that are at most `limit`, and returns how many there are.
std::size_t list_at_most(std::span<const float> values, float limit, std::uint32_t* places);

/// Merges the values whose bits are set into `least`, dropping as many from its end. `least` is a zero and then a
/// sorted list whose length is a multiple of kPadding.
void keep_least(std::span<float> least, const float* values, std::uint32_t bits);

}  // namespace elsewise
