#pragma once

#include <cstddef>
#include <vector>

namespace elsewise {

/// A value for each feature of a Space. A choice of all the levels is called a slice.
struct Point {
  std::vector<double> numbers;  ///< In raw units.
  std::vector<int> levels;

  /// Takes another point's value of one feature. Features are counted numbers first.
  void take(const Point& other, std::size_t feature) {
    if (feature < numbers.size()) {
      numbers[feature] = other.numbers[feature];
    } else {
      levels[feature - numbers.size()] = other.levels[feature - numbers.size()];
    }
  }
  /// Gives a feature a number, or the level at that place.
  void set(std::size_t feature, double value) {
    if (feature < numbers.size()) {
      numbers[feature] = value;
    } else {
      levels[feature - numbers.size()] = static_cast<int>(value);
    }
  }
  bool operator==(const Point&) const = default;
};

}  // namespace elsewise
