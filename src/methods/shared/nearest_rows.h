#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "problem/problem.h"

namespace elsewise {

/// Hands out the complete, accepted rows of the data, nearest first. A row with a forbidden level is left out.
/// What the row to explain lacks stays missing in them, and what the model does not read stays as it is in that row.
class NearestRows {
 public:
  NearestRows(const Decision& decision, const Domain& domain)
      : data_(decision.data), row_(domain.row), kept_(domain.missing) {
    for (std::size_t i = 0; i < decision.space.numbers.size(); ++i) {
      if (!decision.space.numbers[i].is_read) kept_.push_back(i);
    }
    for (std::size_t c = 0; c < decision.space.categories.size(); ++c) {
      if (!decision.space.categories[c].is_read) kept_.push_back(domain.axes.size() + c);
    }
    Point point;
    for (const std::uint32_t row : decision.accepted.all()) {
      const Distance distance =
          kept_.empty() ? domain.distance(data_.numbers(row), data_.levels(row)) : domain.distance(copy(row, point));
      if (distance.value < kInfinity && data_.complete(row)) heap_.emplace_back(distance, row);
    }
    std::ranges::make_heap(heap_, is_farther);
  }

  [[nodiscard]] std::size_t left() const { return heap_.size(); }

  void take(Point& point) {
    std::ranges::pop_heap(heap_, is_farther);
    copy(heap_.back().second, point);
    heap_.pop_back();
  }

 private:
  using Ranked = std::pair<Distance, std::uint32_t>;
  static bool is_farther(const Ranked& a, const Ranked& b) { return b < a; }

  const Point& copy(std::uint32_t row, Point& point) const {
    data_.copy(row, point);
    for (const std::size_t feature : kept_) point.take(row_, feature);
    return point;
  }

  const Dataset& data_;
  Point row_;
  std::vector<std::size_t> kept_;
  std::vector<Ranked> heap_;
};

}  // namespace elsewise
