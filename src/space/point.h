#pragma once

#include <vector>

namespace elsewise {

/// A value for each feature of a Space. A choice of all the levels is called a slice.
struct Point {
  std::vector<double> numbers;  ///< In raw units.
  std::vector<int> levels;

  bool operator==(const Point&) const = default;
};

}  // namespace elsewise
