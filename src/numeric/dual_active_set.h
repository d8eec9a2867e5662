// Goldfarb and Idnani's dual active-set method (1983), in their notation.
//
// Problem: minimise sum(curvature * z^2 + cost * z) so that low <= z <= high and row . z >= floor for every row.
// Assumes: every curvature is positive, so that the unconstrained minimum is the start.
// Guarantees: each iterate is optimal for its active constraints, so its objective is a lower bound and never falls.
// That is why a solve may stop at a cutoff, and resume after rows are added. At `solved` no constraint is broken by
// more than kFeasibilityTolerance. The constants are in program.h.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "numeric/program.h"

namespace elsewise {

/// With G the Hessian and N the normals of the active constraints, it keeps J and an upper triangle R with
/// J J' = inverse(G) and J' N = [R; 0].
/// To tighten an active bound needs no care: its new place is violated, and displaces the old one.
class DualActiveSet : public DualIterate {
 public:
  void start(const Program& program);
  Outcome solve(const Program& program, double cutoff);

 private:
  std::span<double> j_column(std::size_t k) { return {j_.data() + k * z_.size(), z_.size()}; }
  std::span<double> r_column(std::size_t k) { return {r_.data() + k * z_.size(), z_.size()}; }
  /// Moves until the constraint holds, dropping those in the way. False if nothing can satisfy it.
  bool enforce(const Program& program, const Violation& violated);
  void activate(double length, double multiplier);
  void drop(std::size_t k);

  std::vector<double> j_;
  std::vector<double> r_;
  std::vector<double> multipliers_;  ///< One for each active constraint.
  std::vector<double> normal_;       ///< J' times the violated constraint's normal.
  std::vector<double> primal_step_;
  std::vector<double> dual_step_;
};

}  // namespace elsewise
