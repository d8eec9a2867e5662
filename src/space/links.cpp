#include "space/links.h"

#include <cmath>
#include <vector>

#include "numeric/dual_simplex.h"

namespace elsewise {

std::optional<std::size_t> first_impossible_link(std::span<const LinearLimit> links, std::span<const Axis> axes) {
  // Each number runs from 0 to 1 between its ends. The solver's verdict must hold in exact arithmetic, so each link is
  // loosened by this share of the largest size of its terms.
  constexpr double kSlack = 1e-9;
  Program program;
  for (std::size_t j = 0; j < axes.size(); ++j) program.add_variable({0, 1});
  DualSimplex solver;
  solver.start(program);
  for (std::size_t i = 0; i < links.size(); ++i) {
    std::vector<double> row = links[i].factors;
    double slack = 0;
    double start = 0;
    for (std::size_t j = 0; j < row.size(); ++j) {
      slack += kSlack * std::abs(row[j]) * (1 + std::abs(axes[j].low) + std::abs(axes[j].high));
      start += row[j] * axes[j].low;
      row[j] *= axes[j].high - axes[j].low;
    }
    if (links[i].low > -kInfinity) program.add_row(row, links[i].low - start - slack);
    for (double& factor : row) factor = -factor;
    if (links[i].high < kInfinity) program.add_row(row, start - links[i].high - slack);
    if (solver.solve(program, kInfinity) == Outcome::infeasible) return i;
  }
  return std::nullopt;
}

}  // namespace elsewise
