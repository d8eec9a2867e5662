#include "certificate/linear_hints.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace elsewise::certificate {
namespace {

struct LinearHintTuning {
  /// Under the 2-norm a ray's cost is taken as straight over each of these equal pieces.
  std::size_t pieces = 8;
  /// In the program, a unit of margin is worth 1. To break a link or a phase by a unit costs this, and to spend the
  /// whole budget its inverse.
  double penalty = 1e5;
  /// Of a bisection for a price or a fraction.
  int halvings = 30;
};
constexpr LinearHintTuning kLinearHints;
/// A value is raised by this share of its terms' size, which is far above the rounding of their sum.
constexpr double kValueSlack = 1e-12;

/// What a row of the program is divided by.
double scale_of(const Line& line) {
  double size = 0;
  for (const double slope : line.slopes) size += std::abs(slope);
  // A line that is below 0 throughout stays within the variables' bounds.
  size = std::max(size, -line.constant);
  return size > 0 ? size : 1;
}

}  // namespace

LinearHints::LinearHints(const Rays& rays, const Box& box)
    : rays_(rays), box_(box), pieces_(rays.scope.domain().norm == Norm::two ? kLinearHints.pieces : 1) {
  const std::vector<LinearLimit>& links = rays.scope.domain().links;
  for (std::size_t k = 0; k < links.size(); ++k) {
    for (const auto& [end, sign] : {std::pair(links[k].low, 1.0), std::pair(links[k].high, -1.0)}) {
      if (std::isinf(end)) continue;
      Line line{sign * (links[k].sum(rays.apex.numbers) - end)};
      for (const auto& [feature, to, rate, is_change] : rays.all) {
        const bool is_number = rays.scope.is_number(feature);
        line.slopes.push_back(is_number ? sign * links[k].factors[feature] * (to - rays.apex.numbers[feature]) : 0);
      }
      line.constant += kValueSlack * std::abs(end);
      if (line.constant < rays.rise(line.slopes, -1)) add({.link = k, .weight = sign}, std::move(line));
    }
  }
}

double LinearHints::gain(const Lagrangian& sum, std::size_t ray, double fraction) const {
  return sum.line.slopes[ray] * fraction - sum.price * rays_.cost(ray, fraction) -
         (rays_.all[ray].is_change ? sum.change_price : 0);
}

double LinearHints::best_fraction(const Lagrangian& sum, std::size_t ray) const {
  if (!rays_.scope.is_number(rays_.all[ray].feature)) return 1;
  // The gain is a parabola that opens downwards, or a line.
  const double start = gain(sum, ray, 0);
  const double rise = gain(sum, ray, 1) - start;
  const double bend = pieces_ > 1 ? sum.price * rays_.all[ray].rate * rays_.all[ray].rate : 0;
  return bend > 0 ? std::clamp((rise + bend) / (2 * bend), 0.0, 1.0) : static_cast<double>(rise > 0);
}

double LinearHints::value_of(const Lagrangian& sum, std::vector<double>& by_feature) const {
  by_feature.assign(box_.sides.size(), 0);
  const double worth = sum.price * rays_.left + sum.change_price * rays_.scope.changes_left(rays_.outlay).value_or(0);
  double size = std::abs(sum.line.constant) + worth;
  for (std::size_t r = 0; r < rays_.size(); ++r) {
    double& best = by_feature[rays_.all[r].feature];
    best = std::max(best, gain(sum, r, best_fraction(sum, r)));
    size += std::abs(sum.line.slopes[r]);
  }
  return sum.line.constant + worth + std::accumulate(by_feature.begin(), by_feature.end(), 0.0) + kValueSlack * size;
}

void LinearHints::mend_price(Lagrangian& sum) const {
  // The value is convex in the price, and falls while the best fractions overspend.
  const auto overspends = [&](double price) {
    sum.price = price;
    std::vector<std::pair<double, double>> best(box_.sides.size());  // A gain, and its cost.
    for (std::size_t r = 0; r < rays_.size(); ++r) {
      const double fraction = best_fraction(sum, r);
      best[rays_.all[r].feature] =
          std::max(best[rays_.all[r].feature], {gain(sum, r, fraction), rays_.cost(r, fraction)});
    }
    double spent = 0;
    for (const auto& own : best) spent += own.second;
    return spent > rays_.left;
  };
  Range prices{0, scale_of(sum.line) / rays_.left};
  for (int round = 0; round < kLinearHints.halvings; ++round) {
    const double middle = (prices.low + prices.high) / 2;
    (overspends(middle) ? prices.low : prices.high) = middle;
  }
}

Range LinearHints::kept_fractions(const Lagrangian& sum, std::size_t ray, double needed) const {
  const double best = best_fraction(sum, ray);
  if (gain(sum, ray, best) < needed) return {1, 0};
  // Bisects between the best fraction and an end. It returns the outer bracket, so no kept fraction is left out.
  const auto last_kept = [&](double lost) {
    double kept = best;
    for (int round = 0; round < kLinearHints.halvings && gain(sum, ray, lost) < needed; ++round) {
      const double middle = (kept + lost) / 2;
      (gain(sum, ray, middle) < needed ? lost : kept) = middle;
    }
    return lost;
  };
  return {last_kept(0), last_kept(1)};
}

double LinearHints::judge(const Lagrangian& sum, Bound& bound) const {
  std::vector<double> best;
  const double value = value_of(sum, best);
  bound.price = sum.price;
  bound.change_price = sum.change_price;
  bound.closes = value < 0;
  for (std::size_t r = 0; r < rays_.size() && value >= 0;) {
    const std::size_t feature = rays_.all[r].feature;
    const double needed = best[feature] - value;
    const double at = rays_.apex.at(feature);
    const bool is_number = rays_.scope.is_number(feature);
    Range kept = needed <= 0 ? Range{at, at} : Range{kInfinity, -kInfinity};
    if (!is_number && needed > 0) bound.dropped.push_back({feature, {at, at}});
    for (; r < rays_.size() && rays_.all[r].feature == feature; ++r) {
      const double end = rays_.all[r].end;
      const Range fractions = kept_fractions(sum, r, needed);
      if (!is_number && fractions.low > fractions.high) bound.dropped.push_back({feature, {end, end}});
      if (!is_number || fractions.low > fractions.high) continue;
      for (const double fraction : {fractions.low, fractions.high}) {
        const double there = fraction == 1 ? end : at + fraction * (end - at);
        kept = {std::min(kept.low, there), std::max(kept.high, there)};
      }
    }
    if (is_number) rays_.scope.add_outside(box_, feature, kept, bound.dropped);
  }
  return value;
}

std::vector<Bound> LinearHints::bounds_by_links() const {
  std::vector<Bound> bounds;
  for (const auto& [term, line] : rows_) {
    if (term.link) judge({line}, bounds.emplace_back(Bound{.terms = {term}}));
  }
  return bounds;
}

/// Its variables are the rays' pieces, the least margin, and how far the other lines are broken. Its rows are the
/// lines, the budget, the cap, and one for each category.
Program LinearHints::program(bool has_margin) const {
  const double piece = 1 / static_cast<double>(pieces_);
  const double budget = rays_.left > 0 ? rays_.left : 1;
  Program program;
  std::vector<double> costs;
  for (std::size_t r = 0; r < rays_.size(); ++r) {
    for (std::size_t k = 0; k < pieces_; ++k) {
      const double from = piece * static_cast<double>(k);
      const bool is_number = rays_.scope.is_number(rays_.all[r].feature);
      costs.push_back((is_number ? (rays_.cost(r, from + piece) - rays_.cost(r, from)) / piece : rays_.cost(r, 1)) /
                      budget);
      program.add_variable({.high = piece, .cost = costs.back() / (has_margin ? kLinearHints.penalty : 1)});
    }
  }
  const std::size_t margin = program.add_variable({.low = -4, .high = 4, .cost = has_margin ? -1.0 : 0.0});
  const std::size_t breach = program.add_variable({.high = 4, .cost = kLinearHints.penalty});

  std::vector<double> row;
  const auto set_row = [&](const auto& of_piece) {
    row.assign(breach + 1, 0);
    for (std::size_t j = 0; j < margin; ++j) row[j] = of_piece(j / pieces_, j);
  };
  for (const Row& own : rows_) {
    const double scale = scale_of(own.line);
    set_row([&](std::size_t ray, std::size_t /*j*/) { return own.line.slopes[ray] / scale; });
    row[own.term.margin ? margin : breach] = own.term.margin ? -1 : 1;
    program.add_row(row, -own.line.constant / scale);
  }
  set_row([&](std::size_t /*ray*/, std::size_t j) { return has_margin && rays_.left > 0 ? -costs[j] : 0; });
  program.add_row(row, -1);
  const auto changes = rays_.scope.changes_left(rays_.outlay);
  set_row([&](std::size_t ray, std::size_t /*j*/) { return changes && rays_.all[ray].is_change ? -1.0 : 0.0; });
  program.add_row(row, -changes.value_or(0));
  for (std::size_t feature = rays_.apex.numbers.size(); feature < box_.sides.size(); ++feature) {
    if (box_.sides[feature].size() <= 2) continue;
    set_row([&](std::size_t ray, std::size_t /*j*/) { return rays_.all[ray].feature == feature ? -1.0 : 0.0; });
    program.add_row(row, -1);
  }
  return program;
}

Bound LinearHints::solve() {
  const bool has_margin = std::ranges::any_of(rows_, [](const Row& row) { return row.term.margin.has_value(); });
  const Program made = program(has_margin);
  DualSimplex solver;
  solver.start(made);
  solver.solve(made, kInfinity);
  witness_.assign(rays_.size(), 0);
  for (std::size_t j = 0; j < rays_.size() * pieces_; ++j) witness_[j / pieces_] += std::max(0.0, solver.point()[j]);

  // The Program has scaled each row to unit length. The entry for the margin or the breach was 1 in size, so it now
  // gives the factor.
  const std::vector<double> multipliers = solver.multipliers(made);
  Lagrangian sum{{0, std::vector<double>(rays_.size())}};
  Bound bound;
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    const auto& [term, line] = rows_[k];
    const double weight = multipliers[k] * std::abs(made.row(k).rbegin()[term.margin ? 1 : 0]) / scale_of(line);
    if (!(weight > 0)) continue;
    bound.terms.emplace_back(term).weight *= weight;
    sum.line.constant += weight * line.constant;
    add_scaled(sum.line.slopes, weight, line.slopes);
  }
  if (const int changes = rays_.scope.changes_left(rays_.outlay).value_or(0); changes > 0)
    sum.change_price = multipliers[rows_.size() + 1] * -made.floor(rows_.size() + 1) / changes;
  if (rays_.left > 0 && pieces_ > 1) {
    mend_price(sum);
  } else if (rays_.left > 0) {
    const double of_objective = has_margin ? 1 / kLinearHints.penalty : 1;
    sum.price = (multipliers[rows_.size()] * -made.floor(rows_.size()) + of_objective) / rays_.left;
  }
  value_ = judge(sum, bound);
  return bound;
}

}  // namespace elsewise::certificate
