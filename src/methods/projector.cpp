#include "methods/projector.h"

#include <algorithm>
#include <cmath>

namespace elsewise {
namespace {

/// The weight of the 1-norm beside the infinity norm: enough to settle ties, and too little to trade against it.
constexpr double kTieWeight = 1e-6;
/// A value this near its own or a grid point, as a distance, is taken to be on it: the solvers are no more exact.
constexpr double kSnapTolerance = 4 * kFeasibilityTolerance;
/// A branch must promise to improve the objective by this share.
constexpr double kBranchGain = 1e-7;

double least_rate(const Axis& axis) { return std::min(axis.up, axis.down); }

}  // namespace

bool Projector::project(const Request& request, Point& result) {
  add_variables(request);
  add_rows(request);
  on_grid_ = request.on_grid;
  nodes_left_ = request.nodes + (on_grid_ ? 2 * movers_.size() : 0) + 2 * domain_.caps.size();
  cutoff_ = kInfinity;
  const auto run = [&](auto& stack) {
    if (stack.empty()) stack.emplace_back();
    stack.front().start(program_);
    branch(stack, 0);
  };
  if (norm_ == Norm::two) {
    run(active_set_stack_);
  } else {
    run(simplex_stack_);
  }
  if (cutoff_ < kInfinity) result = best_;
  return cutoff_ < kInfinity;
}

void Projector::add_variables(const Request& request) {
  centre_ = request.near;
  norm_ = domain_.norm;
  double slice_distance = 0;
  if (norm_ == Norm::infinity) {
    slice_distance = domain_.distance(domain_.row.numbers, centre_.levels).value;
    // Where a category sets the distance, a small step is judged by the tie-break alone.
    if (!request.from_row && slice_distance > 0 && domain_.distance(centre_).value <= slice_distance) norm_ = Norm::one;
  }
  const double curvature = norm_ == Norm::two ? 1 : 0;
  const double cost = norm_ == Norm::infinity ? kTieWeight : 1 - curvature;

  program_.clear();
  movers_.clear();
  double farthest = 0;
  for (std::size_t i = 0; i < domain_.axes.size(); ++i) {
    const Axis& axis = domain_.axes[i];
    const double near = std::clamp(request.near.numbers[i], axis.low, axis.high);
    centre_.numbers[i] = near;
    if (axis.is_fixed()) continue;
    const double reach = request.radius / least_rate(axis) + (request.on_grid ? axis.step : 0);
    const double centre = centre_.numbers[i] = request.from_row ? axis.own : near;
    const double low = std::max(axis.low, near - reach) - centre;
    const double high = std::min(axis.high, near + reach) - centre;
    Mover mover{i, centre, 0, 0, low < 0 && (norm_ != Norm::two || axis.up != axis.down), false};
    mover.counted = centre + low > axis.own || centre + high < axis.own;
    if (mover.has_fall) {
      mover.rise =
          program_.add_variable({std::max(0.0, low) * axis.up, std::max(0.0, high) * axis.up, cost, curvature});
      mover.fall = program_.add_variable({std::max(0.0, -high) * axis.down, -low * axis.down, cost, curvature});
    } else {
      mover.rise = program_.add_variable({low * axis.up, high * axis.up, cost, curvature});
    }
    farthest = std::max({farthest, high * axis.up, -low * axis.down});
    movers_.push_back(mover);
  }
  if (norm_ == Norm::infinity) {
    const double least = request.from_row ? slice_distance : 0;
    program_.add_variable({least, least + farthest, 1, 0});
  }
  current_ = centre_;
}

void Projector::add_rows(const Request& request) {
  for (const Cut* cut : request.cuts) add_row(cut->slopes, 1, cut->floor);
  for (const LinearLimit& link : domain_.links) {
    if (link.low > -kInfinity) add_row(link.factors, 1, link.low);
    if (link.high < kInfinity) add_row(link.factors, -1, -link.high);
  }
  if (norm_ != Norm::infinity) return;
  for (const Mover& mover : movers_) {
    row_.assign(program_.variables().size(), 0);
    row_.back() = 1;
    row_[mover.rise] = -1;
    if (mover.has_fall) row_[mover.fall] = -1;
    program_.add_row(row_, 0);
  }
}

void Projector::add_row(std::span<const double> slopes, double sign, double floor) {
  row_.assign(program_.variables().size(), 0);
  for (const Mover& mover : movers_) {
    const Axis& axis = domain_.axes[mover.number];
    row_[mover.rise] = sign * slopes[mover.number] / axis.up;
    if (mover.has_fall) row_[mover.fall] = -sign * slopes[mover.number] / axis.down;
  }
  program_.add_row(row_, floor - sign * dot(slopes, centre_.numbers));
}

void Projector::read_point(std::span<const double> z) {
  for (const Mover& mover : movers_) {
    const Axis& axis = domain_.axes[mover.number];
    double value = mover.centre + z[mover.rise] / axis.up - (mover.has_fall ? z[mover.fall] / axis.down : 0);
    const double tolerance = kSnapTolerance / least_rate(axis);
    if (std::abs(value - axis.own) <= tolerance) {
      value = axis.own;
    } else if (on_grid_) {
      const double snapped = axis.snap(value);
      if (axis.step == 0 || std::abs(snapped - value) <= tolerance) value = snapped;
    }
    current_.numbers[mover.number] = std::clamp(value, axis.low, axis.high);
  }
}

const Cap* Projector::broken_cap() const {
  const auto broken = std::ranges::find_if(
      domain_.caps, [&](const Cap& cap) { return domain_.changes_under(cap, current_) > cap.most; });
  return broken == domain_.caps.end() ? nullptr : &*broken;
}

const Projector::Mover* Projector::coarsest_off_grid() const {
  // Coarse grids first: the fine ones can then make up for their rounding.
  const Mover* coarsest = nullptr;
  double widest = 0;
  for (const Mover& mover : movers_) {
    const Axis& axis = domain_.axes[mover.number];
    const double width = axis.step * least_rate(axis);
    if (width <= widest || axis.allows(current_.numbers[mover.number])) continue;
    coarsest = &mover;
    widest = width;
  }
  return coarsest;
}

template <class Solver>
void Projector::restrict(Solver& solver, const Mover& mover, double low, double high) const {
  const Axis& axis = domain_.axes[mover.number];
  low -= mover.centre;
  high -= mover.centre;
  if (!mover.has_fall) return solver.tighten(mover.rise, low * axis.up, high * axis.up);
  solver.tighten(mover.rise, low * axis.up, std::max(0.0, high) * axis.up);
  solver.tighten(mover.fall, -high * axis.down, std::max(0.0, -low) * axis.down);
}

template <class Solver>
void Projector::branch(std::deque<Solver>& stack, std::size_t depth) {
  if (nodes_left_ == 0) return;
  --nodes_left_;
  Solver& solver = stack[depth];
  if (solver.solve(program_, cutoff_) != Outcome::solved) return;
  read_point(solver.point());
  if (stack.size() == depth + 1) stack.emplace_back();
  if (const Cap* cap = broken_cap()) return branch_on_cap(stack, depth, *cap);

  const Mover* mover = on_grid_ ? coarsest_off_grid() : nullptr;
  if (mover == nullptr) {
    best_ = current_;
    cutoff_ = program_.objective(solver.point()) * (1 - kBranchGain);
    return;
  }
  const Axis& axis = domain_.axes[mover->number];
  const double value = current_.numbers[mover->number];
  const double under = axis.below(value);
  const double over = axis.above(value);
  const bool down_first = value - under < over - value;
  stack[depth + 1] = solver;
  restrict(stack[down_first ? depth + 1 : depth], *mover, -kInfinity, under);
  restrict(stack[down_first ? depth : depth + 1], *mover, over, kInfinity);
  branch(stack, depth + 1);
  branch(stack, depth);
}

template <class Solver>
void Projector::branch_on_cap(std::deque<Solver>& stack, std::size_t depth, const Cap& cap) {
  const auto is_open = [&](const Mover& mover) {
    return !mover.counted && std::ranges::binary_search(cap.features, mover.number);
  };
  const auto keep_own = [&](const Mover& mover) {
    restrict(stack[depth], mover, domain_.axes[mover.number].own, domain_.axes[mover.number].own);
  };
  std::size_t taken = domain_.changes_under(cap, current_);
  Mover* largest = nullptr;
  double longest = 0;
  for (Mover& mover : movers_) {
    const double length = domain_.axes[mover.number].length(current_.numbers[mover.number]);
    if (mover.counted && length == 0 && std::ranges::binary_search(cap.features, mover.number)) ++taken;
    if (!is_open(mover) || length == 0) continue;
    --taken;
    if (length > longest) std::tie(longest, largest) = std::pair(length, &mover);
  }
  if (largest == nullptr || taken > cap.most) return;
  if (taken == cap.most) {
    for (const Mover& mover : movers_) {
      if (is_open(mover)) keep_own(mover);
    }
    return branch(stack, depth);
  }
  // Either the largest move takes a place, which needs no new solve, or that number stays.
  stack[depth + 1] = stack[depth];
  largest->counted = true;
  if (stack.size() == depth + 2) stack.emplace_back();
  branch_on_cap(stack, depth + 1, cap);
  largest->counted = false;
  keep_own(*largest);
  branch(stack, depth);
}

}  // namespace elsewise
