#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "model/network/enclosure.h"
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

  [[nodiscard]] Point centre() const;
  [[nodiscard]] bool is_point() const;
};

/// A side narrower than this, in the encoded space, is not split.
inline constexpr double kNarrowest = 1e-9;

/// What a proof must clear. It aims a little inside the gap, so that rounding the answer's digits does not undo it.
inline double proof_radius(double best_distance, double gap) { return best_distance * (1 - 0.98 * gap); }

/// The most that rounding can take from slopes . numbers. It matters where numbers are far larger than their range.
double rounding_of_dot(std::span<const double> slopes, std::span<const double> numbers);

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
  /// Whether the caps leave room for a feature to differ from the row.
  [[nodiscard]] bool may_change(const Box& box, std::size_t feature) const;
  /// Makes two copies of a box into its parts along one number: "it stays" and "it changes", `for_cap`; or else on
  /// either side of `value`, if that is off the grid; or else its halves.
  void split(Box& box, Box& other, std::size_t number, bool for_cap, std::optional<double> value) const;
  /// The box's nearest point to the row.
  void nearest(const Box& box, Point& point) const;

 private:
  /// To where sign * slopes . (numbers - the row's) >= floor can hold.
  bool narrow_by_moves(Box& box, std::span<const double> slopes, double sign, double floor) const;
  bool narrow_by_caps(Box& box) const;
  [[nodiscard]] std::size_t certain_changes(const Box& box, const Cap& cap) const;

  const Domain& domain_;
  mutable Point scratch_;
};

}  // namespace elsewise
