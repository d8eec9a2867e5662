#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "numeric/vectors.h"

namespace elsewise {

/// The values of each number at which a model's scores jump. They part its axis into cells: cell k is above cut k - 1
/// and at most cut k.
struct Cuts {
  std::vector<std::vector<double>> cuts;  ///< By number, ascending.
  /// By number: the model sees its float32 value as it is, so every runtime agrees on a value next to a cut.
  std::vector<bool> is_plain_float;

  [[nodiscard]] int cell_of(std::size_t number, double value) const {
    return static_cast<int>(std::ranges::lower_bound(cuts[number], value) - cuts[number].begin());
  }
  /// Whether a value is within `reach` of a cut, so that another runtime may send it the other way.
  [[nodiscard]] bool has_cut_within(std::size_t number, double value, double reach) const {
    const auto cut = std::ranges::lower_bound(cuts[number], value - reach);
    return cut != cuts[number].end() && *cut <= value + reach;
  }
  void add(std::size_t number, std::span<const double> more) {
    auto& own = cuts[number];
    own.insert(own.end(), more.begin(), more.end());
    sort_distinct(own);
  }

  /// Adds those of another part or model.
  void add_all(const Cuts& other) {
    for (std::size_t i = 0; i < cuts.size(); ++i) {
      add(i, other.cuts[i]);
      if (!other.cuts[i].empty() && !other.is_plain_float[i]) is_plain_float[i] = false;
    }
  }
};

}  // namespace elsewise
