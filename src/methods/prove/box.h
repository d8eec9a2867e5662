#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "model/enclosure.h"
#include "space/domain.h"

namespace elsewise {

/// A node of the proof: a part of the Domain.
struct Box {
  struct Side {
    double low;
    double high;
    bool counted;  ///< The number is taken to change, as far as the caps go.
    // From the last bound on this box or an ancestor, for each unit of width:
    double looseness = 0;  ///< Its part in how far that bound lay above the margin.
    double slope = 0;      ///< The size of that bound's slope.

    [[nodiscard]] double width() const { return high - low; }
  };

  double bound = 0;  ///< No answer in it is closer.
  std::vector<int> levels;
  std::size_t open_from = 0;  ///< The categories from here on have their own level so far, and may still change.
  std::vector<Side> sides;
  /// How far that bound lay above the margin, over the square of the sides' looseness, which it about follows.
  double excess = 0;
  std::shared_ptr<const Network<float>> network;  ///< If not null, the model less some units that are dead in it.
  std::optional<Ball> ball;                       ///< Holds all of its answers that would beat the best.
};

/// Applies to a box what the Domain implies. Each function that narrows returns false if nothing is left.
class BoxLimits {
 public:
  explicit BoxLimits(const Domain& domain) : domain_(domain) {}

  [[nodiscard]] Box whole() const;
  /// Keeps a side within [low, high], with its ends on the grid.
  bool narrow(Box& box, std::size_t number, double low, double high) const;
  /// To where sign * slopes . numbers >= floor can hold.
  bool narrow_by_cut(Box& box, std::span<const double> slopes, double sign, double floor) const;
  /// By the caps, the links and the box's ball, and to the points within `radius` of the row. Also raises its bound.
  bool narrow_by_rules(Box& box, double radius) const;
  /// A cap that some point of the box may break.
  [[nodiscard]] const Cap* open_cap(const Box& box) const;
  [[nodiscard]] bool is_undecided(const Box& box, std::size_t feature) const;
  /// The box's nearest point to the row.
  void nearest(const Box& box, Point& point) const;

 private:
  bool narrow_by_caps(Box& box) const;
  [[nodiscard]] std::size_t certain_changes(const Box& box, const Cap& cap) const;

  const Domain& domain_;
  mutable Point scratch_;
};

}  // namespace elsewise
