#pragma once

#include <cstddef>
#include <string_view>

namespace elsewise::suggest {

/// A kind of formula of one or two numbers, a and b.
struct Shape {
  std::string_view text;  ///< With {0} for a, and {1} for b.
  double (*value)(double a, double b);
  /// The b that gives the value c, which is monotone in c. Null if b is not read.
  double (*second)(double a, double c) = nullptr;
  bool stays_whole = false;
};

/// One of a Survey's columns as a function of others.
struct Formula {
  std::size_t column;
  const Shape* shape;
  std::size_t a;
  std::size_t b;  ///< The same as `a` if it is not read.
};

}  // namespace elsewise::suggest
