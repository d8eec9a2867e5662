#pragma once

#include <memory>
#include <span>
#include <vector>

#include "problem/problem.h"

namespace elsewise {

/// Bounds the margin from below over boxes of one slice, each given by its axes' ends.
class MarginFloor {
 public:
  virtual ~MarginFloor() = default;

  virtual double least(std::span<const Axis> box) = 0;
  /// Makes two copies of the last box into parts with tighter bounds. False if there are none.
  virtual bool split(std::span<Axis> box, std::span<Axis> other) = 0;
  /// Whether a range may end at a value: not next to a tree's cut.
  [[nodiscard]] virtual bool is_safe_end(std::size_t /*number*/, double /*value*/) const { return true; }
};

/// For a ReLU network or trees. `levels` must outlive it.
std::unique_ptr<MarginFloor> margin_floor(const Problem& problem, std::span<const int> levels);

}  // namespace elsewise
