#pragma once

#include <cstddef>
#include <span>

#include "numeric/dual_active_set.h"
#include "numeric/dual_simplex.h"

namespace elsewise {

/// Whichever dual method a Program needs. A copy is a warm start for a branch.
class Solver {
 public:
  void start(const Program& program) {
    is_quadratic_ = !program.variables().empty() && program.variables().front().curvature > 0;
    is_quadratic_ ? quadratic_.start(program) : linear_.start(program);
  }
  void tighten(std::size_t j, double low, double high) {
    is_quadratic_ ? quadratic_.tighten(j, low, high) : linear_.tighten(j, low, high);
  }
  Outcome solve(const Program& program, double cutoff) {
    return is_quadratic_ ? quadratic_.solve(program, cutoff) : linear_.solve(program, cutoff);
  }
  [[nodiscard]] std::span<const double> point() const { return is_quadratic_ ? quadratic_.point() : linear_.point(); }

 private:
  bool is_quadratic_ = false;
  DualSimplex linear_;
  DualActiveSet quadratic_;
};

}  // namespace elsewise
