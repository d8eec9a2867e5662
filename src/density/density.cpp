#include "density/density.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <limits>
#include <utility>

namespace elsewise {
namespace {

/// Rows whose neighbours are sought together: enough for the 20 neighbours of each of a point's 20 neighbours.
constexpr std::size_t kRowsAtOnce = 400;

}  // namespace

Density::Density(const NeighborIndex& index, std::size_t neighbors, Norm norm)
    : index_(index),
      k_(std::min(neighbors, index.data().size() - 1)),
      norm_(norm),
      kdist_(index.data().size()),
      lrd_(index.data().size()),
      kdist_ceilings_(index.data().size()) {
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

bool Density::is_beyond_kdist(const Neighbor& neighbor) const {
  const double ceiling = kdist_ceilings_[neighbor.row].load(std::memory_order_relaxed);
  return ceiling > 0 && ceiling <= neighbor.distance;
}

double Density::set_lrd(std::size_t row, std::span<const Neighbor> neighbors, Workspace& workspace) const {
  double reach = 0;
  for (const Neighbor& neighbor : neighbors)
    reach +=
        is_beyond_kdist(neighbor) ? neighbor.distance : std::max(neighbor.distance, kdist(neighbor.row, workspace));
  const double value = 1 / (reach / static_cast<double>(k_) + kReachOffset);
  lrd_[row].store(value, std::memory_order_relaxed);
  return value;
}

double Density::lrd(std::size_t row, Workspace& workspace) const {
  const double known = lrd_[row].load(std::memory_order_relaxed);
  return known > 0 ? known : set_lrd(row, neighbors_of_row(row, workspace.lrd), workspace);
}

bool Density::query_rows(std::span<const Neighbor> rows, Workspace& workspace, std::vector<Neighbor>* all) const {
  workspace.batch.resize(std::max(workspace.batch.size(), std::min(kRowsAtOnce, rows.size())));
  for (std::size_t first = 0; first < rows.size(); first += kRowsAtOnce) {
    const auto batch = rows.subspan(first, std::min(kRowsAtOnce, rows.size() - first));
    if (!index_.nearest_to_rows(batch, k_ + 1, norm_, workspace.point, workspace.batch, workspace.stop)) return false;
    for (std::size_t q = 0; q < batch.size(); ++q) {
      const std::vector<Neighbor>& neighbors = workspace.batch[q].neighbors;
      const double last = neighbors.back().distance;
      (last < batch[q].distance ? kdist_ceilings_ : kdist_)[batch[q].row].store(last, std::memory_order_relaxed);
      if (all != nullptr) all->insert(all->end(), neighbors.begin() + 1, neighbors.end());
    }
  }
  return true;
}

bool Density::prepare(std::span<const Neighbor> rows, Workspace& workspace) const {
  if (!index_.favours_batches(workspace.point)) return true;
  std::vector<Neighbor> cold;
  for (const Neighbor& neighbor : rows) {
    if (lrd_[neighbor.row].load(std::memory_order_relaxed) == 0) cold.push_back({0, neighbor.row});
  }
  std::vector<Neighbor> theirs;
  if (!query_rows(cold, workspace, &theirs)) return false;

  // The kdist of such a row's neighbour counts only if it exceeds their distance. So each neighbour is queried once,
  // with the least of its distances.
  std::vector<Neighbor> unknown = theirs;
  std::erase_if(unknown, [&](const Neighbor& neighbor) {
    return kdist_[neighbor.row].load(std::memory_order_relaxed) > 0 || is_beyond_kdist(neighbor);
  });
  std::ranges::sort(unknown, {}, [](const Neighbor& neighbor) { return std::pair(neighbor.row, neighbor.distance); });
  unknown.erase(std::ranges::unique(unknown, {}, &Neighbor::row).begin(), unknown.end());
  if (!query_rows(unknown, workspace, nullptr)) return false;
  for (std::size_t c = 0; c < cold.size(); ++c) set_lrd(cold[c].row, std::span(theirs).subspan(c * k_, k_), workspace);
  return true;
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
  const auto neighbors = index_.nearest(point.numbers, point.levels, k_, norm_, workspace.point);
  if (!prepare(neighbors, workspace)) return std::numeric_limits<double>::quiet_NaN();
  for (const Neighbor& neighbor : neighbors) {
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
