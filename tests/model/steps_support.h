#pragma once

#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "model/step.h"
#include "numeric/norm.h"

namespace elsewise {

inline double just_above(double x) { return std::nextafter(x, kInfinity); }

inline Step piecewise(Piecewise pieces) {
  return {.kind = Step::Kind::pieces, .pieces = std::make_shared<Piecewise>(std::move(pieces))};
}

/// A height up to the first break, and one after each.
inline Step stairs(std::vector<double> breaks, const std::vector<double>& heights) {
  Piecewise pieces{std::move(breaks), {}};
  for (const double height : heights) pieces.polynomials.push_back({height, 0, 0, 0});
  return piecewise(std::move(pieces));
}

}  // namespace elsewise
