#include "numeric/dual_simplex.h"

#include <algorithm>
#include <cmath>

#include "numeric/norm.h"
#include "numeric/vectors.h"

namespace elsewise {

void DualSimplex::start(const Program& program) {
  load_bounds(program);
  const std::size_t n = z_.size();
  columns_.clear();
  column_of_.clear();
  reduced_.clear();
  basic_.clear();
  tableau_.resize(n * n);
  for (std::size_t j = 0; j < n; ++j) {
    const double cost = program.variables()[j].cost;
    z_[j] = cost >= 0 ? low_[j] : high_[j];
    columns_.push_back({j, j, cost >= 0 ? 1.0 : -1.0});
    column_of_.push_back(j);
    reduced_.push_back(cost);
  }
}

void DualSimplex::tighten(std::size_t j, double low, double high) {
  low_[j] = std::max(low_[j], low);
  high_[j] = std::min(high_[j], high);
  const std::size_t column = column_of_[j];
  if (column != kNone) shift(column, (columns_[column].side > 0 ? low_[j] : high_[j]) - z_[j]);
}

Outcome DualSimplex::solve(const Program& program, double cutoff) {
  if (bounds_cross()) return Outcome::infeasible;
  const std::size_t limit = iteration_limit(program);
  for (std::size_t iteration = 0; iteration < limit; ++iteration) {
    if (program.objective(z_) >= cutoff) return Outcome::cut_off;
    const bool may_be_cycling = iteration > limit / kDual.parts_before_bland;
    const auto violated = violation(program, may_be_cycling);
    if (!violated) return Outcome::solved;
    express(program, *violated);
    const auto column = entering(violated->sign, may_be_cycling);
    if (!column) return Outcome::infeasible;
    shift(*column, violated->sign * violated->amount / leaving_[*column]);
    pivot(*column, *violated);
  }
  return Outcome::stalled;
}

void DualSimplex::express(const Program& program, const Violation& violated) {
  leaving_.assign(z_.size(), 0);
  const auto add = [&](std::size_t j, double factor) {
    if (column_of_[j] != kNone) {
      leaving_[column_of_[j]] += factor;
    } else if (factor != 0) {
      add_scaled(leaving_, factor, slopes(j));
    }
  };
  if (!violated.is_row) return add(violated.index, 1);
  const auto row = program.row(violated.index);
  for (std::size_t j = 0; j < row.size(); ++j) add(j, row[j]);
}

std::optional<std::size_t> DualSimplex::entering(double sign, bool first) const {
  const auto gain = [&](std::size_t c) {
    const std::size_t j = columns_[c].variable;
    return j != kNone && low_[j] >= high_[j] ? 0 : sign * columns_[c].side * leaving_[c];
  };
  const auto price = [&](std::size_t c) { return std::max(0.0, columns_[c].side * reduced_[c]); };
  double ratio = kInfinity;
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    if (gain(c) > kDualSlack.pivot) ratio = std::min(ratio, (price(c) + kDualSlack.reduced_cost) / gain(c));
  }
  std::optional<std::size_t> best;
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    if (gain(c) <= kDualSlack.pivot || price(c) > ratio * gain(c)) continue;
    if (!best || (first ? columns_[c].rank < columns_[*best].rank : gain(c) > gain(*best))) best = c;
  }
  return best;
}

void DualSimplex::shift(std::size_t column, double amount) {
  if (columns_[column].variable != kNone) z_[columns_[column].variable] += amount;
  for (const std::size_t j : basic_) z_[j] += slopes(j)[column] * amount;
}

void DualSimplex::pivot(std::size_t column, const Violation& violated) {
  const auto substitute = [&](std::span<double> row) {
    const double factor = row[column] / leaving_[column];
    if (factor != 0) add_scaled(row, -factor, leaving_);
    row[column] = factor;
  };
  if (const std::size_t j = columns_[column].variable; j != kNone) {
    std::ranges::fill(slopes(j), 0);
    slopes(j)[column] = 1;
    column_of_[j] = kNone;
    basic_.push_back(j);
  }
  if (violated.is_row) {
    columns_[column] = {kNone, z_.size() + violated.index, 1};
  } else {
    const std::size_t j = violated.index;
    std::erase(basic_, j);
    columns_[column] = {j, j, violated.sign};
    column_of_[j] = column;
    z_[j] = violated.sign > 0 ? low_[j] : high_[j];
  }
  for (const std::size_t j : basic_) substitute(slopes(j));
  substitute(reduced_);
}

}  // namespace elsewise
