#include "density/density.h"

#include <algorithm>
#include <cassert>
#include <cmath>

namespace elsewise {

Density::Density(const NeighborIndex& index, std::size_t neighbors, Norm norm)
    : index_(index),
      k_(std::min(neighbors, index.data().size() - 1)),
      norm_(norm),
      kdist_(index.data().size()),
      lrd_(index.data().size()) {
  assert(k_ >= 1);
}

std::span<const Neighbor> Density::neighbors_of_row(std::size_t row, NeighborIndex::Workspace& workspace) const {
  // Rows are distinct, so the nearest is the row itself.
  const auto neighbors =
      index_.nearest(index_.data().numbers(row), index_.data().levels(row), k_ + 1, norm_, workspace).subspan(1);
  kdist_[row].store(neighbors.back().distance, std::memory_order_relaxed);
  return neighbors;
}

double Density::kdist(std::size_t row, Workspace& workspace) const {
  const double known = kdist_[row].load(std::memory_order_relaxed);
  return known > 0 ? known : neighbors_of_row(row, workspace.kdist).back().distance;
}

double Density::lrd(std::size_t row, Workspace& workspace) const {
  if (const double known = lrd_[row].load(std::memory_order_relaxed); known > 0) return known;
  double reach = 0;
  for (const Neighbor& neighbor : neighbors_of_row(row, workspace.lrd)) {
    reach += std::max(neighbor.distance, kdist(neighbor.row, workspace));
  }
  const double value = 1 / (reach / static_cast<double>(k_) + kReachOffset);
  lrd_[row].store(value, std::memory_order_relaxed);
  return value;
}

double Density::lof(const Point& point, Workspace& workspace, std::span<double> gradient) const {
  const auto percentiles = index_.percentiles();
  if (percentiles.empty()) return indexed_lof(point, workspace, gradient);
  Point& shares = workspace.in_percentiles = point;
  for (std::size_t i = 0; i < percentiles.size(); ++i) {
    if (percentiles[i] != nullptr) shares.numbers[i] = percentiles[i]->share(point.numbers[i]);
  }
  const double factor = indexed_lof(shares, workspace, gradient);
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    if (percentiles[i] != nullptr) gradient[i] *= percentiles[i]->slope(point.numbers[i]);
  }
  return factor;
}

double Density::indexed_lof(const Point& point, Workspace& workspace, std::span<double> gradient) const {
  std::ranges::fill(gradient, 0);
  double reach = 0;
  double density = 0;
  for (const Neighbor& neighbor : index_.nearest(point.numbers, point.levels, k_, norm_, workspace.point)) {
    density += lrd(neighbor.row, workspace);
    const double least = kdist(neighbor.row, workspace);
    reach += std::max(neighbor.distance, least);
    if (!gradient.empty() && neighbor.distance > least) add_distance_gradient(point, neighbor, gradient);
  }
  const auto k = static_cast<double>(k_);
  for (double& slope : gradient) slope *= density / (k * k);
  return (reach / k + kReachOffset) * density / k;
}

void Density::add_distance_gradient(const Point& point, const Neighbor& neighbor, std::span<double> gradient) const {
  const auto other = index_.data().numbers(neighbor.row);
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    const double scale = index_.scales()[i];
    const double difference = (point.numbers[i] - other[i]) * scale;
    if (norm_ == Norm::two) {
      gradient[i] += scale * difference / neighbor.distance;
    } else if (norm_ == Norm::one ? difference != 0 : std::abs(difference) >= neighbor.distance) {
      gradient[i] += std::copysign(scale, difference);
      if (norm_ == Norm::infinity) return;
    }
  }
}

}  // namespace elsewise
