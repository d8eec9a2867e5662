#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "elsewise/options.h"
#include "numeric/dense.h"
#include "numeric/scan.h"
#include "space/dataset.h"
#include "space/space.h"

namespace elsewise {

struct Neighbor {
  double distance;
  std::uint32_t row;  ///< Of the Dataset.

  bool operator<(const Neighbor& other) const {
    return std::pair(distance, row) < std::pair(other.distance, other.row);
  }
};

/// Exact nearest rows in the encoded space. The rows are cut into blocks that are compact in numbers and levels. A
/// query bounds all blocks at once, scans the near ones in float32, and ranks the last few rows in double.
class NeighborIndex {
 public:
  /// One thread's memory for queries.
  struct Workspace {
    std::vector<float> query;
    std::vector<float> bounds;
    std::vector<float> nearest;
    std::vector<std::uint32_t> blocks;
    std::vector<std::pair<float, std::uint32_t>> candidates;
    std::vector<Neighbor> neighbors;
  };

  NeighborIndex(const Space& space, const Dataset& data);

  /// The `count` nearest rows, nearest first; ties go to the earlier row. The result lives in the workspace.
  std::span<const Neighbor> nearest(std::span<const double> numbers, std::span<const int> levels, std::size_t count,
                                    Norm norm, Workspace& workspace) const;
  /// The rows within `radius`, in the same order.
  std::span<const Neighbor> within(const Point& point, double radius, Norm norm, Workspace& workspace) const;
  [[nodiscard]] double distance(std::span<const double> numbers, std::span<const int> levels, std::size_t row,
                                Norm norm) const;

  [[nodiscard]] const Dataset& data() const { return data_; }
  /// The encoding's factor for each number.
  [[nodiscard]] std::span<const double> scales() const { return scales_; }

 private:
  [[nodiscard]] float encode(double value, std::size_t number) const;
  /// Encodes a point, and fills the workspace's bounds with a lower bound on each block.
  ScanQuery bound_blocks(std::span<const double> numbers, std::span<const int> levels, Norm norm,
                         Workspace& workspace) const;
  /// A power sum in float32 that no row within `distance` exceeds: wider by twice the most that float32 can be off.
  [[nodiscard]] float widened(double distance, Norm norm) const;
  void add_block(std::span<const std::uint32_t> rows);

  const Dataset& data_;
  std::vector<double> lows_;
  std::vector<double> scales_;
  std::size_t categories_;
  std::vector<std::uint32_t> rows_;  ///< kBlock for each block.
  std::vector<std::uint32_t> used_;  ///< For each block, a bit for each place that holds a row.
  AlignedVector<float> numbers_;
  AlignedVector<std::int32_t> levels_;
  AlignedVector<float> box_ends_;
  AlignedVector<std::int32_t> box_levels_;
};

}  // namespace elsewise
