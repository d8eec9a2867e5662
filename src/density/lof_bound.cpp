#include "density/lof_bound.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numeric/norm.h"

namespace elsewise {
namespace {

/// Distances, and their squares, that differ by less may compare either way after rounding.
constexpr double kRoundingRoom = 1e-12;
constexpr std::size_t kMostCandidates = 3000;

double sum_of_least(std::vector<double>& values, std::size_t count) {
  const auto end = values.begin() + static_cast<std::ptrdiff_t>(count);
  std::ranges::nth_element(values, end);
  return std::accumulate(values.begin(), end, 0.0);
}

}  // namespace

bool LofBound::can_pass(const Candidate& outer, const Candidate& inner) const {
  if (outer.nearest > inner.farthest + kRoundingRoom) return false;
  if (density_.norm() == Norm::infinity) return true;
  const NeighborIndex& index = density_.index();
  const auto a = index.data().numbers(outer.from_centre.row);
  const auto b = index.data().numbers(inner.from_centre.row);
  // In the difference of the two power sums, each number's term is monotone, and so least at one end of its side.
  const Norm norm = density_.norm();
  double swing = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double to_a = (a[i] - centre_.numbers[i]) * index.scales()[i];
    const double to_b = (b[i] - centre_.numbers[i]) * index.scales()[i];
    const auto lead_at = [&](double x) { return power(norm, std::abs(x - to_a)) - power(norm, std::abs(x - to_b)); };
    swing += lead_at(0) - lead_at(to_a > to_b ? half_widths_[i] : -half_widths_[i]);
  }
  const double lead = power(norm, outer.from_centre.distance) - power(norm, inner.from_centre.distance);
  // Rows with the same numbers keep their order everywhere, ties included.
  return lead <= swing + kRoundingRoom && !std::ranges::equal(a, b);
}

double LofBound::least(std::span<const Axis> axes, const Point& middle) {
  Point& centre = centre_ = middle;
  const NeighborIndex& index = density_.index();
  const Norm norm = density_.norm();
  const std::size_t k = density_.neighbors();
  half_widths_.clear();
  double corner = 0;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    Range side{axes[i].low, axes[i].high};
    if (const Percentiles* percentiles = index.percentiles().empty() ? nullptr : index.percentiles()[i]) {
      side = {percentiles->share(side.low), percentiles->share(side.high)};
      centre.numbers[i] = (side.low + side.high) / 2;
    }
    half_widths_.push_back((side.high - side.low) / 2 * index.scales()[i]);
    corner = accumulate(norm, corner, half_widths_[i]);
  }
  const auto measure = [&](const Neighbor& neighbor) {
    double least = 0;
    const auto levels = index.data().levels(neighbor.row);
    for (std::size_t c = 0; c < levels.size(); ++c) {
      if (levels[c] != centre.levels[c]) least = accumulate(norm, least, level_distance(norm));
    }
    double most = least;
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const double gap = std::abs(centre.numbers[i] - index.data().numbers(neighbor.row)[i]) * index.scales()[i];
      least = accumulate(norm, least, std::max(0.0, gap - half_widths_[i]));
      most = accumulate(norm, most, gap + half_widths_[i]);
    }
    return Candidate{neighbor, root(norm, least), root(norm, most), false};
  };

  // 1. The centre's neighbours stay within `farthest` of the whole box, so only a row that comes as near can join them.
  candidates_.clear();
  double farthest = 0;
  for (const Neighbor& neighbor : index.nearest(centre.numbers, centre.levels, k, norm, workspace_.point)) {
    candidates_.emplace_back(measure(neighbor)).is_sure = true;
    farthest = std::max(farthest, candidates_.back().farthest);
  }
  const auto near = index.within(centre, farthest + root(norm, corner) + kRoundingRoom, norm, workspace_.point);
  if (near.size() > kMostCandidates) return 0;

  // 2. It must pass one of them, and one that no row can pass is sure.
  for (const Neighbor& neighbor : near) {
    if (!(candidates_[k - 1].from_centre < neighbor)) continue;
    const Candidate outer = measure(neighbor);
    bool is_possible = false;
    for (std::size_t i = k; i-- > 0 && outer.nearest <= farthest + kRoundingRoom;) {
      Candidate& inner = candidates_[i];
      if ((is_possible && !inner.is_sure) || !can_pass(outer, inner)) continue;
      is_possible = true;
      inner.is_sure = false;
    }
    if (is_possible) candidates_.push_back(outer);
  }

  std::vector<Neighbor> rows;
  for (const Candidate& candidate : candidates_) rows.push_back(candidate.from_centre);
  if (!density_.prepare(rows, workspace_)) return 0;

  double reach = 0;
  double density = 0;
  reaches_.clear();
  densities_.clear();
  for (const Candidate& candidate : candidates_) {
    const double lrd = density_.lrd(candidate.from_centre.row, workspace_);
    const double least = std::max(candidate.nearest, density_.kdist(candidate.from_centre.row, workspace_));
    (candidate.is_sure ? reach : reaches_.emplace_back()) += least;
    (candidate.is_sure ? density : densities_.emplace_back()) += lrd;
  }
  const std::size_t open = k - (candidates_.size() - reaches_.size());
  return (reach + sum_of_least(reaches_, open)) * (density + sum_of_least(densities_, open)) /
         static_cast<double>(k * k) * (1 - kRoundingRoom);
}

}  // namespace elsewise
