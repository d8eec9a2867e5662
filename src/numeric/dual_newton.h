// Newton's method on the multipliers of a quadratic program's rows.
//
// Problem: that of DualActiveSet, with many variables and few rows.
// Method: given a multiplier for each row, the best z is found variable by variable, and cut to its bounds. So a step
// passes any number of bounds, and the only matrix is one of the active rows by themselves.
// Guarantees: `solved` and `infeasible` are checked on the multipliers at hand, however they were found. At `solved` no
// row is broken by more than kFeasibilityTolerance, nor has one with a multiplier more room than that.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "numeric/program.h"

namespace elsewise {

class DualNewton : public DualIterate {
 public:
  void start(const Program& program);
  Outcome solve(const Program& program, double cutoff);

 private:
  /// Where, along a step, a variable leaves a bound or reaches one, and how that changes the dual's curvature.
  struct Kink {
    double step;
    double curvature;
  };

  /// Sets pull_ to the sum of the rows times these factors.
  void combine(const Program& program, std::span<const double> factors);
  /// Whether no point within the bounds meets the sum in pull_, of these factors.
  [[nodiscard]] bool refutes(const Program& program, std::span<const double> factors) const;
  /// Sets z_ and shortfalls_ from pull_.
  void place(const Program& program);
  /// The rows with a multiplier and, once those are met, the most broken one. False if the point is optimal.
  bool choose_rows();
  void find_direction(const Program& program);
  /// The step along it, up to `longest`, at which the dual stops rising. Past the last kink it may never.
  double line_search(const Program& program, double longest);

  std::vector<double> multipliers_;  ///< By row, as are the next two.
  std::vector<double> shortfalls_;
  std::vector<double> direction_;
  std::vector<std::size_t> active_;
  std::vector<double> pull_;
  std::vector<double> unbounded_;  ///< z without its bounds.
  std::vector<Kink> kinks_;
};

}  // namespace elsewise
