// The dual simplex method, on a condensed tableau.
//
// Problem: minimise cost . z so that low <= z <= high and row . z >= floor for every row.
// Assumes: finite bounds, so that the cheapest corner of their box is a start that needs no first phase.
// Guarantees: each iterate is optimal for some of the constraints, so its objective is a lower bound and never falls.
// That is why a solve may stop at a cutoff, and resume after rows are added. At `solved` no constraint is broken by
// more than kFeasibilityTolerance. The constants are in program.h.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "numeric/program.h"

namespace elsewise {

/// A row enters the tableau only while it is active, so the work grows with the variables and hardly with the rows.
class DualSimplex : public DualIterate {
 public:
  void start(const Program& program);
  void tighten(std::size_t j, double low, double high);
  Outcome solve(const Program& program, double cutoff);

 private:
  static constexpr std::size_t kNone = static_cast<std::size_t>(-1);

  /// A non-basic quantity: a variable at a bound, or the slack of an active row.
  struct Column {
    std::size_t variable;  ///< kNone for a slack.
    std::size_t rank;      ///< Its place in the fixed order that Bland's rule needs.
    double side;           ///< 1 if it may rise, -1 if it may fall.
  };

  std::span<double> slopes(std::size_t variable) { return {tableau_.data() + variable * z_.size(), z_.size()}; }
  void express(const Program& program, const Violation& violated);
  [[nodiscard]] std::optional<std::size_t> entering(double sign, bool first) const;
  void shift(std::size_t column, double amount);
  void pivot(std::size_t column, const Violation& violated);

  std::vector<Column> columns_;
  std::vector<std::size_t> column_of_;  ///< By variable; kNone if it is basic.
  std::vector<std::size_t> basic_;
  std::vector<double> tableau_;  ///< For each basic variable, its slope along each column.
  std::vector<double> reduced_;  ///< The objective's slopes.
  std::vector<double> leaving_;  ///< The violated quantity's slopes.
};

}  // namespace elsewise
