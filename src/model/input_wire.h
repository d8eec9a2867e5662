#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

#include "space/space.h"

namespace elsewise {

inline constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

/// The value that an input of this type receives.
inline double as_stored(double value, Storage storage) {
  return storage == Storage::float32 ? static_cast<float>(value) : value;
}

/// What a model makes of one input before any arithmetic: its value, whether it has a level, or its level's code.
struct InputWire {
  std::size_t input = 0;
  int level = -1;               ///< A place in the model's encoder, or -1.
  std::vector<double> codes{};  ///< If not empty: for each place in the encoder, and then for any other level.
  double when_missing = kMissing;

  /// What it carries when the category that feeds the input has a level.
  [[nodiscard]] double at(const Category& category, const Level& given, Storage storage) const {
    if (level >= 0) return given.encoded == level ? 1 : 0;
    if (!codes.empty()) return given.encoded >= 0 ? codes[given.encoded] : codes.back();
    if (category.is_text()) return 0;
    return as_stored(given.values[std::ranges::find(category.inputs, input) - category.inputs.begin()], storage);
  }

  /// What it carries when the cell of the `feature` that feeds the input is missing.
  [[nodiscard]] double without(const Space& space, std::size_t feature) const {
    if (feature < space.numbers.size()) return when_missing;
    const Category& category = space.categories[feature - space.numbers.size()];
    return category.when_missing ? at(category, *category.when_missing, Storage::text) : when_missing;
  }
};

/// One operation between an input and a tree's test. Splits are exact, so each rounding is kept.
struct Step {
  enum class Kind { to_float, add, multiply, divide, round_down, round_to_zero };
  Kind kind = Kind::to_float;
  double operand = 0;

  [[nodiscard]] double apply(double value) const {
    if (kind == Kind::to_float) return static_cast<float>(value);
    if (kind == Kind::round_down) return std::floor(value);
    if (kind == Kind::round_to_zero) return std::trunc(value);
    if (kind == Kind::add) return value + operand;
    return kind == Kind::multiply ? value * operand : value / operand;
  }
};

}  // namespace elsewise
