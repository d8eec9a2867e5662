#include "numeric/program.h"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "numeric/vectors.h"

namespace elsewise {

void Program::clear() {
  variables_.clear();
  least_ceiling.reset();
  keep_rows(0);
}

std::size_t Program::add_variable(const Variable& variable) {
  assert(rows() == 0);
  variables_.push_back(variable);
  return variables_.size() - 1;
}

void Program::add_row(std::span<const double> coefficients, double floor) {
  assert(coefficients.size() == variables_.size());
  const double length = std::sqrt(dot(coefficients, coefficients));
  const double scale = length > 0 ? 1 / length : 1;
  const std::size_t first = coefficients_.size();
  coefficients_.resize(first + coefficients.size());
  add_scaled(std::span(coefficients_).subspan(first), scale, coefficients);
  floors_.push_back(floor * scale);
}

void Program::keep_rows(std::size_t count) {
  coefficients_.resize(count * variables_.size());
  floors_.resize(count);
}

double Program::objective(std::span<const double> z) const {
  double sum = 0;
  for (std::size_t j = 0; j < z.size(); ++j) sum += (variables_[j].curvature * z[j] + variables_[j].cost) * z[j];
  if (!least_ceiling) return sum;
  double ceiling = *least_ceiling;
  for (std::size_t j = 0; j < z.size(); ++j) ceiling = std::max(ceiling, variables_[j].height * z[j]);
  return ceiling + sum;
}

void DualIterate::load_bounds(const Program& program) {
  low_.clear();
  high_.clear();
  for (const auto& variable : program.variables()) {
    low_.push_back(variable.low);
    high_.push_back(variable.high);
  }
  z_.assign(low_.size(), 0);
}

void DualIterate::tighten(std::size_t j, double low, double high) {
  low_[j] = std::max(low_[j], low);
  high_[j] = std::min(high_[j], high);
}

bool DualIterate::bounds_cross() const {
  for (std::size_t j = 0; j < z_.size(); ++j) {
    if (low_[j] > high_[j] + kFeasibilityTolerance) return true;
  }
  return false;
}

std::optional<DualIterate::Violation> DualIterate::violation(const Program& program, bool first) const {
  std::optional<Violation> worst;
  double largest = kFeasibilityTolerance;
  const auto consider = [&](const Violation& candidate) {
    if (candidate.amount <= largest || (first && worst)) return;
    worst = candidate;
    largest = candidate.amount;
  };
  for (std::size_t j = 0; j < z_.size(); ++j) {
    consider({false, j, 1, low_[j] - z_[j]});
    consider({false, j, -1, z_[j] - high_[j]});
  }
  for (std::size_t i = 0; i < program.rows(); ++i) consider({true, i, 1, program.floor(i) - dot(program.row(i), z_)});
  return worst;
}

std::size_t DualIterate::iteration_limit(const Program& program) {
  return kDual.base_iterations + kDual.iterations_for_variable * program.variables().size() +
         kDual.iterations_for_row * program.rows();
}

}  // namespace elsewise
