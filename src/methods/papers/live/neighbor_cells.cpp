#include "methods/papers/live/neighbor_cells.h"

#include <algorithm>
#include <cmath>

#include "methods/papers/live/constants.h"
#include "numeric/vectors.h"

namespace elsewise {

NeighborCells::NeighborCells(Problem& problem)
    : problem_(problem),
      density_(*problem.decision().density),
      index_(density_.index()),
      workspace_(problem.workspace().density),
      k_(density_.neighbors()),
      all_on_grids_(std::ranges::all_of(problem.domain().axes,
                                        [](const Axis& axis) { return axis.step > 0 || axis.is_fixed(); })),
      place_(index_.data().size()) {}

void NeighborCells::begin(const Point& centre, double radius) {
  problem_.count_lof_query();
  const double kth = index_.nearest(centre.numbers, centre.levels, k_, Norm::two, workspace_.point).back().distance;
  const auto near = index_.within(centre, kth + 2 * radius, Norm::two, workspace_.point);
  candidates_.assign(near.begin(), near.end());
  std::ranges::sort(candidates_, std::less{});
  for (std::uint32_t i = 0; i < candidates_.size(); ++i) place_[candidates_[i].row] = i + 1;
  least_lrd_.clear();
  next_ = 0;
}

void NeighborCells::end() {
  for (const Neighbor& candidate : candidates_) place_[candidate.row] = 0;
  candidates_.clear();
}

bool NeighborCells::has_more(double radius) const {
  const std::size_t last = next_ + (k_ - taken_.size()) - 1;
  return last < candidates_.size() && candidates_[last].distance <= candidates_[k_ - 1].distance + 2 * radius;
}

bool NeighborCells::may_take(double radius) {
  const Neighbor& candidate = candidates_[next_];
  // A neighbour must come as near as one of the centre's k nearest, so the point must reach their bisector.
  const auto can_pass = [&](const Neighbor& other) {
    const auto a = index_.data().numbers(candidate.row);
    const auto b = index_.data().numbers(other.row);
    double squares = 0;
    for (std::size_t i = 0; i < a.size(); ++i)
      squares = accumulate(Norm::two, squares, (a[i] - b[i]) * index_.scales()[i]);
    return power(Norm::two, candidate.distance) - power(Norm::two, other.distance) <=
           2 * radius * std::sqrt(squares) + kLiveSlack.inside_cell;
  };
  return std::ranges::any_of(std::span(candidates_).first(k_), can_pass) &&
         candidate.distance - radius <= most_reach(density_.lrd(candidate.row, workspace_));
}

double NeighborCells::most_reach(double density) const {
  const auto k = static_cast<double>(k_);
  return k * (problem_.lof_ceiling() * k / density - kReachOffset);
}

bool NeighborCells::separate(const Point& point, Relaxation& relaxation) {
  if (taken_.empty()) return false;
  const bool out_of_reach = separate_reach(point, relaxation);
  return separate_order(point, relaxation) || out_of_reach;
}

bool NeighborCells::separate_order(const Point& point, Relaxation& relaxation) {
  Neighbor in{-1, 0};
  for (const std::uint32_t row : taken_) {
    in = std::max(in, Neighbor{index_.distance(point.numbers, point.levels, row, Norm::two), row});
  }
  bool added = false;
  problem_.count_lof_query();
  for (const Neighbor& out : index_.nearest(point.numbers, point.levels, k_ + 2, Norm::two, workspace_.point)) {
    const bool is_undecided = !is_complete() && place_[out.row] > next_;
    if (!(out < in) || is_undecided || std::ranges::count(taken_, out.row) > 0) continue;
    const double lead = power(Norm::two, out.distance) - power(Norm::two, in.distance);
    const double wanted = all_on_grids_ && in.row < out.row ? 0 : kLiveSlack.inside_cell;
    if (lead > wanted - kLiveSlack.inside_cell / 2) continue;
    slopes_.clear();
    for (std::size_t i = 0; i < point.numbers.size(); ++i) {
      const double scale = index_.scales()[i];
      slopes_.push_back(2 * scale * scale * (index_.data().numbers(in.row)[i] - index_.data().numbers(out.row)[i]));
    }
    relaxation.add_row(slopes_, 1, dot(slopes_, point.numbers) + wanted - lead);
    added = true;
  }
  return added;
}

void NeighborCells::find_least_values() {
  least_lrd_.assign(candidates_.size() + 1, kInfinity);
  least_kdist_ = least_lrd_;
  for (std::size_t i = candidates_.size(); i-- > 0;) {
    least_lrd_[i] = std::min(least_lrd_[i + 1], density_.lrd(candidates_[i].row, workspace_));
    least_kdist_[i] = std::min(least_kdist_[i + 1], density_.kdist(candidates_[i].row, workspace_));
  }
}

bool NeighborCells::separate_reach(const Point& point, Relaxation& relaxation) {
  double reach = 0;
  double density = 0;
  if (!is_complete()) {
    if (least_lrd_.empty()) find_least_values();
    const std::size_t from = std::min(next_, candidates_.size() - 1);
    reach = static_cast<double>(k_ - taken_.size()) * least_kdist_[from];
    density = static_cast<double>(k_ - taken_.size()) * least_lrd_[from];
  }
  slopes_.assign(point.numbers.size(), 0);
  for (const std::uint32_t row : taken_) {
    const Neighbor neighbor{index_.distance(point.numbers, point.levels, row, Norm::two), row};
    const double least = density_.kdist(row, workspace_);
    density += density_.lrd(row, workspace_);
    reach += std::max(neighbor.distance, least);
    if (neighbor.distance > least) density_.add_distance_gradient(point, neighbor, slopes_);
  }
  const double most = most_reach(density);
  if (reach <= most * (all_on_grids_ ? 1 + kLiveSlack.inside_limit : 1)) return false;
  const double aim = most * (all_on_grids_ ? 1 : 1 - kLiveSlack.inside_limit);
  relaxation.add_row(slopes_, -1, reach - aim - dot(slopes_, point.numbers));
  return true;
}

}  // namespace elsewise
