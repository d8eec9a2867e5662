#include "methods/papers/mip/domain_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "methods/papers/mip/constants.h"

namespace elsewise {
namespace {

/// In steps from the row's own value: the last grid point that is not above it.
double grid_offset(const Axis& axis) {
  return (axis.origin + std::floor((axis.own - axis.origin) / axis.step) * axis.step - axis.own) / axis.step;
}

}  // namespace

DomainRows::DomainRows(const Domain& domain, const Space& space, Milp& milp)
    : domain_(domain), space_(space), milp_(milp) {
  for (std::size_t i = 0; i < domain.axes.size(); ++i) add_number(i);
  for (std::size_t c = 0; c < domain.choices.size(); ++c) add_category(c);
  for (const LinearLimit& link : domain.links) {
    Sum sum;
    double largest = 0;
    for (std::size_t i = 0; i < domain.axes.size(); ++i) {
      if (domain.axes[i].low == domain.axes[i].own && domain.axes[i].is_fixed()) continue;
      sum.add(moves_[i], link.factors[i] * space.numbers[i].range());
      largest = std::max(largest, std::abs(link.factors[i]) * space.numbers[i].range());
    }
    const double scale = largest > 0 ? 1 / largest : 1;
    if (link.low > -kInfinity) milp.at_least(scale * sum, scale * link.low);
    if (link.high < kInfinity) milp.at_least(scale * link.high, scale * sum);
  }
  add_caps();
  add_objective();
}

double DomainRows::move_to(std::size_t number, double value) const {
  const Axis& axis = domain_.axes[number];
  double move = value - axis.own;
  if (axis.step > 0 && axis.values.empty() && move != 0 && axis.allows(value)) {
    const double offset = grid_offset(axis);
    move = (offset + std::round(move / axis.step - offset)) * axis.step;
  }
  return move / space_.numbers[number].range();
}

void DomainRows::add_number(std::size_t i) {
  const Axis& axis = domain_.axes[i];
  const double range = space_.numbers[i].range();
  const double low = move_to(i, axis.low);
  const double high = move_to(i, axis.high);
  rises_.push_back(milp_.add_variable(fmt::format("rise{}", i), {std::max(0.0, low), std::max(0.0, high)}));
  falls_.push_back(milp_.add_variable(fmt::format("fall{}", i), {std::max(0.0, -high), std::max(0.0, -low)}));
  milp_.comments.push_back(fmt::format("{0} = {1} + {2} * (rise{3} - fall{3})", space_.name(i), axis.own, range, i));
  moves_.push_back(rises_[i] - falls_[i]);
  lengths_.push_back(axis.up * range * rises_[i] + axis.down * range * falls_[i]);
  total_.add(lengths_[i]);
  if (axis.is_fixed() || axis.step == 0) return;
  return axis.values.empty() ? add_grid(i) : add_values(i);
}

void DomainRows::add_values(std::size_t i) {
  const Axis& axis = domain_.axes[i];
  Sum move;
  Sum count;
  for (std::size_t k = 0; k < axis.values.size(); ++k) {
    if (axis.values[k] == axis.own || !axis.allows(axis.values[k])) continue;
    const Sum takes = milp_.add_binary(fmt::format("value{}_{}", i, k));
    move.add(takes, (axis.values[k] - axis.own) / space_.numbers[i].range());
    count.add(takes);
  }
  milp_.equal(moves_[i], move);
  milp_.at_least(1, count);
}

void DomainRows::add_grid(std::size_t i) {
  const Axis& axis = domain_.axes[i];
  const double steps_in_range = space_.numbers[i].range() / axis.step;
  const auto in_steps = [&](double value) { return steps_in_range * move_to(i, value); };
  const Sum move = steps_in_range * moves_[i];
  const double offset = grid_offset(axis);
  const Range reach{std::floor(in_steps(axis.low)), std::ceil(in_steps(axis.high)) + 1};
  const Sum steps = milp_.add_variable(fmt::format("steps{}", i), reach, true);
  if (offset == 0) {
    milp_.equal(move, steps);
  } else {
    // The row's own value is off the grid, and may stay.
    const Sum leaves = milp_.add_binary(fmt::format("leaves{}", i));
    milp_.equal(move, steps + offset * leaves);
    milp_.at_least(steps, reach.low * leaves);
    milp_.at_least(reach.high * leaves, steps);
  }
  for (std::size_t j = 0; j < axis.codes.size(); ++j) {
    const double code = axis.codes[j];
    if (code <= axis.low || code >= axis.high) continue;
    const Sum above = milp_.add_binary(fmt::format("above{}_{}", i, j));
    milp_.at_least(move, in_steps(axis.above(code)) * above + in_steps(axis.low) * (1 - above));
    milp_.at_least(in_steps(axis.high) * above + in_steps(axis.below(code)) * (1 - above), move);
  }
}

void DomainRows::add_category(std::size_t c) {
  const Choice& choice = domain_.choices[c];
  auto& levels = levels_.emplace_back(choice.length.size());
  Sum& length = lengths_.emplace_back();
  Sum count;
  for (int level = 0; level < std::ssize(levels); ++level) {
    if (!choice.allows(level)) continue;
    levels[level] = milp_.add_binary(fmt::format("level{}_{}", c, level));
    milp_.comments.push_back(
        fmt::format("level{}_{}: {} is {}", c, level, space_.categories[c].name, space_.categories[c].names[level]));
    count.add(levels[level]);
    length.add(levels[level], power(domain_.norm, choice.length[level]));
  }
  milp_.equal(count, 1);
  total_.add(length, domain_.norm == Norm::infinity ? choice.tie_factor : 1);
}

void DomainRows::add_caps() {
  if (domain_.caps.empty()) return;
  for (std::size_t i = 0; i < domain_.axes.size(); ++i) {
    const Sum& changed = changed_.emplace_back(milp_.add_binary(fmt::format("changed{}", i)));
    milp_.at_least(milp_.range(rises_[i]).high * changed, rises_[i]);
    milp_.at_least(milp_.range(falls_[i]).high * changed, falls_[i]);
  }
  for (std::size_t c = 0; c < domain_.choices.size(); ++c) changed_.push_back(1 - level(c, domain_.choices[c].own));
  for (const Cap& cap : domain_.caps) {
    Sum count;
    for (const std::size_t feature : cap.features) count.add(changed_[feature]);
    milp_.at_least(static_cast<double>(cap.most), count);
  }
}

void DomainRows::add_objective() {
  if (domain_.norm == Norm::one) milp_.objective = total_;
  if (domain_.norm == Norm::infinity) {
    milp_.objective = milp_.add_variable("longest", {0, milp_.range(total_).high});
    for (const Sum& length : lengths_) milp_.at_least(milp_.objective, length);
  }
  if (domain_.norm != Norm::two) return;
  for (std::size_t i = 0; i < domain_.axes.size(); ++i) {
    const Axis& axis = domain_.axes[i];
    const double longest = std::max(axis.length(axis.low), axis.length(axis.high));
    squares_.push_back(milp_.add_variable(fmt::format("square{}", i), {0, 2 * longest * longest}));
    milp_.objective.add(squares_[i]);
    for (int t = 0; t < kMip.first_tangents && longest > 0; ++t)
      add_tangent(i, longest / std::pow(kMip.tangent_ratio, t));
  }
  for (const Sum& length : std::span(lengths_).subspan(domain_.axes.size())) milp_.objective.add(length);
}

void DomainRows::add_tangent(std::size_t i, double length) {
  milp_.at_least(squares_[i], 2 * length * lengths_[i] - length * length);
}

void DomainRows::add_tangents_around(std::size_t i, double length) {
  // The next solution is seldom far, so its tangents are added now.
  for (const double factor : {0.85, 1.0, 1.15}) add_tangent(i, factor * length);
}

void DomainRows::stay_within(const Point& answer) {
  milp_.at_least(power(domain_.norm, domain_.distance(answer).value) + kMipSlack.objective, milp_.objective);
  for (std::size_t i = 0; i < squares_.size(); ++i) {
    if (answer.numbers[i] != domain_.axes[i].own) add_tangents_around(i, domain_.axes[i].length(answer.numbers[i]));
  }
}

bool DomainRows::add_tangents(std::span<const double> values, double share) {
  const auto shortfall = [&](std::size_t i) {
    return power(Norm::two, lengths_[i].at(values)) - squares_[i].at(values);
  };
  double missing = 0;
  for (std::size_t i = 0; i < squares_.size(); ++i) missing += std::max(0.0, shortfall(i) - kMipSlack.objective);
  if (missing <= share * milp_.objective.at(values)) return false;
  for (std::size_t i = 0; i < squares_.size(); ++i) {
    if (shortfall(i) > kMipSlack.objective) add_tangents_around(i, lengths_[i].at(values));
  }
  return true;
}

Point DomainRows::point(std::span<const double> values) const {
  Point point = domain_.row;
  for (std::size_t i = 0; i < point.numbers.size(); ++i) {
    const double move = moves_[i].at(values);
    const bool stays = std::abs(move) < kMipSlack.least_move || (!changed_.empty() && changed_[i].at(values) < 0.5);
    if (!stays) point.numbers[i] = domain_.axes[i].snap(point.numbers[i] + move * space_.numbers[i].range());
  }
  for (std::size_t c = 0; c < point.levels.size(); ++c) {
    for (int l = 0; l < std::ssize(levels_[c]); ++l) {
      if (level(c, l).at(values) > 0.5) point.levels[c] = l;
    }
  }
  return point;
}

}  // namespace elsewise
