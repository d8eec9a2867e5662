#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "methods/shared/brancher.h"
#include "methods/shared/tangents.h"

namespace elsewise {

/// The standard deviation of what rounding a point's numbers to their nearest grid points does to a cut's sum.
double rounding_noise(const Cut& cut, const Domain& domain, const Point& point);

/// Finds the nearest point of a Domain that satisfies some cuts, within one slice. Its branching on caps and grids has
/// a small budget, so with those the point may not be the very nearest. Nor may it be with conditions, which it follows
/// by their Tangents.
class Projector final : private Brancher {
 public:
  using Brancher::Brancher;

  /// The other fields are those of Relaxation::Shape.
  struct Request {
    const Point& near;
    std::span<const Cut* const> cuts;
    bool from_row = true;
    double radius = kInfinity;
    bool on_grid = false;
    std::size_t nodes = 12;  ///< Solves allowed beyond one dive.
  };

  /// False if no point was found.
  bool project(const Request& request, Point& result);

 private:
  bool separate(std::span<const double> z) override;
  /// Rounds many numbers at a time, while too many are off their grids to branch on each.
  bool branch_further(std::size_t depth) override;
  /// Under the infinity norm: bisects for the least distance within which the grids leave room enough.
  void branch_on_ceiling(std::size_t depth, double widest_step);
  /// Ends a dive in which each rounding pushes another number off its grid: solves for a point well inside the cuts,
  /// and rounds all its numbers at once. False if that gives no point.
  bool round_all(std::size_t depth);

  std::span<const Cut* const> cuts_;
  std::optional<Tangents> tangents_;  ///< If the Domain has expressions.
  int separations_ = 0;
  bool seeks_ceiling_ = false;
  bool may_round_all_ = false;
};

}  // namespace elsewise
