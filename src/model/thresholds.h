#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "numeric/vectors.h"

namespace elsewise {

/// The values of each number at which a model's scores jump. They part its axis into cells.
/// Cell k is above threshold k - 1, and at most threshold k.
struct Thresholds {
  std::vector<std::vector<double>> thresholds;  ///< By number, ascending.
  /// By number: the model sees its float32 value as it is, so every runtime agrees on a value next to a threshold.
  std::vector<bool> is_plain_float;

  [[nodiscard]] int cell_of(std::size_t number, double value) const {
    return static_cast<int>(std::ranges::lower_bound(thresholds[number], value) - thresholds[number].begin());
  }
  /// Whether a value is within `reach` of a threshold, so that another runtime may send it the other way.
  [[nodiscard]] bool has_threshold_within(std::size_t number, double value, double reach) const {
    const auto threshold = std::ranges::lower_bound(thresholds[number], value - reach);
    return threshold != thresholds[number].end() && *threshold <= value + reach;
  }
  void add(std::size_t number, std::span<const double> more) {
    auto& own = thresholds[number];
    own.insert(own.end(), more.begin(), more.end());
    sort_distinct(own);
  }

  /// Adds those of another part or model.
  void add_all(const Thresholds& other) {
    for (std::size_t i = 0; i < thresholds.size(); ++i) {
      add(i, other.thresholds[i]);
      if (!other.thresholds[i].empty() && !other.is_plain_float[i]) is_plain_float[i] = false;
    }
  }
};

}  // namespace elsewise
