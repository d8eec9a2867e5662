#include "numeric/dual_active_set.h"

#include <algorithm>
#include <cmath>

#include "numeric/norm.h"
#include "numeric/vectors.h"

namespace elsewise {

void DualActiveSet::start(const Program& program) {
  load_bounds(program);
  const std::size_t n = z_.size();
  j_.assign(n * n, 0);
  r_.resize(n * n);
  normal_.resize(n);
  multipliers_.clear();
  for (std::size_t j = 0; j < n; ++j) {
    const auto& variable = program.variables()[j];
    z_[j] = -variable.cost / (2 * variable.curvature);
    j_column(j)[j] = 1 / std::sqrt(2 * variable.curvature);
  }
}

Outcome DualActiveSet::solve(const Program& program, double cutoff) {
  if (bounds_cross()) return Outcome::infeasible;
  for (std::size_t left = iteration_limit(program); left > 0; --left) {
    if (program.objective(z_) >= cutoff) return Outcome::cut_off;
    const auto violated = violation(program, false);
    if (!violated) return Outcome::solved;
    if (!enforce(program, *violated)) return Outcome::infeasible;
  }
  return Outcome::stalled;
}

bool DualActiveSet::enforce(const Program& program, const Violation& violated) {
  const std::size_t n = z_.size();
  for (std::size_t k = 0; k < n; ++k) {
    normal_[k] =
        violated.is_row ? dot(j_column(k), program.row(violated.index)) : violated.sign * j_column(k)[violated.index];
  }
  const double noise = kDualSlack.dependence * std::sqrt(dot(normal_, normal_));
  double remaining = violated.amount;
  double multiplier = 0;
  while (true) {
    // The longest step that keeps every multiplier non-negative.
    const std::size_t active = multipliers_.size();
    dual_step_.assign(normal_.begin(), normal_.begin() + static_cast<std::ptrdiff_t>(active));
    double partial = kInfinity;
    std::size_t blocking = 0;
    for (std::size_t k = active; k-- > 0;) {
      const bool significant = std::abs(dual_step_[k]) > noise;
      dual_step_[k] /= r_column(k)[k];
      add_scaled(std::span(dual_step_).first(k), -dual_step_[k], r_column(k));
      if (significant && dual_step_[k] > 0 && multipliers_[k] < partial * dual_step_[k]) {
        partial = std::max(0.0, multipliers_[k] / dual_step_[k]);
        blocking = k;
      }
    }

    // The step that satisfies the constraint, unless it depends on the active ones.
    const auto outside = std::span(normal_).subspan(active);
    const double rate = dot(outside, outside);
    const bool independent = rate > noise * noise;
    const double full = independent ? remaining / rate : kInfinity;
    const double step = std::min(partial, full);
    if (step == kInfinity) return false;

    add_scaled(multipliers_, -step, dual_step_);
    multiplier += step;
    if (independent) {
      primal_step_.assign(n, 0);
      for (std::size_t k = active; k < n; ++k) {
        if (normal_[k] != 0) add_scaled(primal_step_, normal_[k], j_column(k));
      }
      add_scaled(z_, step, primal_step_);
      remaining -= step * rate;
    }
    if (full <= partial) {
      activate(std::sqrt(rate), multiplier);
      return true;
    }
    drop(blocking);
  }
}

void DualActiveSet::activate(double length, double multiplier) {
  // A Householder reflection of J's free columns turns the normal's free part into one entry.
  const std::size_t active = multipliers_.size();
  const double diagonal = normal_[active] > 0 ? -length : length;
  add_scaled(primal_step_, -diagonal, j_column(active));
  normal_[active] -= diagonal;
  const double scale = 1 / (diagonal * normal_[active]);
  for (std::size_t k = active; k < z_.size(); ++k) {
    if (normal_[k] != 0) add_scaled(j_column(k), scale * normal_[k], primal_step_);
  }
  std::copy_n(normal_.begin(), active, r_column(active).begin());
  r_column(active)[active] = diagonal;
  multipliers_.push_back(multiplier);
}

void DualActiveSet::drop(std::size_t k) {
  multipliers_.erase(multipliers_.begin() + static_cast<std::ptrdiff_t>(k));
  const std::size_t active = multipliers_.size();
  for (std::size_t i = k; i < active; ++i) std::copy_n(r_column(i + 1).begin(), i + 2, r_column(i).begin());
  // Givens rotations remove the entries that the shift left below the diagonal.
  for (std::size_t i = k; i < active; ++i) {
    const auto pair = r_column(i).subspan(i, 2);
    const double length = std::sqrt(dot(pair, pair));
    const double cosine = pair[0] / length;
    const double sine = pair[1] / length;
    const auto rotate = [&](double& a, double& b) {
      const double first = cosine * a + sine * b;
      b = cosine * b - sine * a;
      a = first;
    };
    for (std::size_t c = i; c < active; ++c) rotate(r_column(c)[i], r_column(c)[i + 1]);
    const auto left = j_column(i);
    const auto right = j_column(i + 1);
    for (std::size_t j = 0; j < z_.size(); ++j) rotate(left[j], right[j]);
    rotate(normal_[i], normal_[i + 1]);
  }
}

}  // namespace elsewise
