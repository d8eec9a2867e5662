#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "methods/boxes/box.h"

namespace elsewise {

/// What one bound on a network may cost: the least that suits it; a zonotope pass with tuned slopes; or a tuned
/// substitution for every open unit.
enum class Effort { plain, tuned, tight };

/// Bounds the scores of one Part over a box. A bound need hold only at the points of the box that are within the
/// radius, and from above only: a bound from below is one on the negated weights.
///
/// For each box, the prover calls enter(), then some of the bounds, and then leave(), unless the box was excluded.
class Bounder {
 public:
  virtual ~Bounder() = default;

  /// Whether its bounds are lines with slopes. Such a Bounder is given only slices.
  [[nodiscard]] virtual bool gives_lines() const = 0;
  /// Whether its bounds tighten so much with the radius that a proof may gain from growing the radius in stages.
  [[nodiscard]] virtual bool gains_from_stages() const { return false; }

  virtual void enter(Box& box, double radius, Effort effort) = 0;
  /// A line that is at least weights . scores.
  virtual void upper_line(std::span<const double> weights, LinearBound& line) = 0;
  /// For a Bounder that gives no lines: the most that weights . scores + rest(numbers) can be where it is at least 0,
  /// and so a negative value if it is nowhere. It may raise the box's bound. A box's conditions are numbered as its
  /// parent's were. Nothing if the bound would cost more than is allowed.
  virtual std::optional<double> most_with(Box& box, std::size_t condition, std::span<const double> weights,
                                          const LinearBound& rest);
  /// Narrows the box by what the bounds showed, and leaves a memo for its children. False if nothing is left.
  virtual bool leave(Box& box) = 0;

  /// Adds how much of the last line's distance from the scores each number's width causes.
  virtual void add_looseness(std::span<double> /*by_number*/) {}
  /// A split of its own, as in BoxLimits. `is_tight` says that the model accepts the witness, or nearly does.
  virtual std::optional<Box> split(Box& /*box*/, const Point& /*witness*/, bool /*is_tight*/) { return std::nullopt; }
  /// Moves a point to where the last bounds were highest. False if it has no such guess.
  virtual bool guess(Point& /*point*/) { return false; }
  /// Notes which of its memos are gone. It is called while no other thread drops one, so that results repeat.
  virtual void count_memos() {}
  /// The steps that its bounds have cost so far.
  [[nodiscard]] virtual std::size_t work() const = 0;
};

inline std::optional<double> Bounder::most_with(Box& /*box*/, std::size_t /*condition*/,
                                                std::span<const double> weights, const LinearBound& rest) {
  LinearBound line;
  upper_line(weights, line);
  return line.most + rest.most;
}

}  // namespace elsewise
