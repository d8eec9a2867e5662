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
  bool operator==(const Point&) const = default;
};

}  // namespace elsewise
