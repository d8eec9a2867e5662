#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "numeric/dense.h"
#include "space/domain/domain.h"
#include "space/features/dataset.h"

namespace elsewise {

/// The rows of the data that have the wanted outcome, by the fast scores.
class AcceptedRows {
 public:
  AcceptedRows() = default;
  AcceptedRows(const Space& space, const Dataset& data, std::vector<std::uint32_t> rows);

  [[nodiscard]] std::span<const std::uint32_t> all() const { return rows_; }

  /// Up to `count` of them, nearest to `point` first, as starts for a search: by squares of the axes' rates upwards,
  /// and a half for each differing level.
  [[nodiscard]] std::vector<std::uint32_t> near(const Point& point, std::span<const Axis> axes,
                                                std::size_t count) const;

 private:
  const Space* space_ = nullptr;
  std::vector<std::uint32_t> rows_;
  // Blocks for scan_rows.
  AlignedVector<float> numbers_;
  AlignedVector<std::int32_t> levels_;
};

}  // namespace elsewise
