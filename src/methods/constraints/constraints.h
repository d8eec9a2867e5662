#pragma once

#include <optional>

#include "methods/constraints/constraint.h"
#include "problem/problem.h"

namespace elsewise {

/// The Constraints of one row, which refer to `limits`. Without `lof_of`, the LOF limit is left out.
Constraints constraints_of(const BoxLimits& limits, Problem* lof_of = nullptr);

/// Moves points into a Domain. Their levels must be allowed.
class Fitter {
 public:
  Fitter(const Domain& domain, const Space& space) : limits_(domain, space), constraints_(constraints_of(limits_)) {}
  Fitter(const Fitter&) = delete;
  Fitter& operator=(const Fitter&) = delete;

  /// Puts each number on its grid, and then applies each Constraint's repair. False if one fails.
  bool fit(Point& point, const Repair& how);

 private:
  BoxLimits limits_;
  Constraints constraints_;
};

/// A point of the problem's Domain near this one, as it will be written. Nothing if none is found.
std::optional<Point> fitted(const Problem& problem, Point point);

}  // namespace elsewise
