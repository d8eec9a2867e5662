#pragma once

#include <cstddef>
#include <span>
#include <variant>

#include "numeric/dual_active_set.h"
#include "numeric/dual_newton.h"
#include "numeric/dual_simplex.h"

namespace elsewise {

/// Whichever dual method a Program needs. A copy is a warm start for a branch.
class Solver {
 public:
  void start(const Program& program) {
    const auto variables = program.variables();
    if (variables.empty() || variables.front().curvature == 0) return start_as<DualSimplex>(program);
    const bool is_wide = program.has_few_rows && variables.size() > kWide;
    is_wide ? start_as<DualNewton>(program) : start_as<DualActiveSet>(program);
  }
  void tighten(std::size_t j, double low, double high) {
    std::visit([&](auto& method) { method.tighten(j, low, high); }, method_);
  }
  /// For a Program that has a ceiling.
  void raise_ceiling(double ceiling) { std::get<DualSimplex>(method_).raise_ceiling(ceiling); }
  Outcome solve(const Program& program, double cutoff) {
    return std::visit([&](auto& method) { return method.solve(program, cutoff); }, method_);
  }
  [[nodiscard]] std::span<const double> point() const {
    return std::visit([](const DualIterate& method) { return method.point(); }, method_);
  }

 private:
  /// With more variables, the square matrices of DualActiveSet cost more than they save.
  static constexpr std::size_t kWide = 48;

  template <class Method>
  void start_as(const Program& program) {
    if (!std::holds_alternative<Method>(method_)) method_.emplace<Method>();
    std::get<Method>(method_).start(program);
  }

  std::variant<DualSimplex, DualActiveSet, DualNewton> method_;
};

}  // namespace elsewise
