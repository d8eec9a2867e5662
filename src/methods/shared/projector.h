#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "methods/shared/brancher.h"

namespace elsewise {

/// slopes . numbers >= floor, in raw units.
struct Cut {
  std::vector<double> slopes;
  double floor = 0;
};

/// Finds the nearest point of a Domain that satisfies some cuts, within one slice. Its branching on caps and grids has
/// a small budget, so with those the point may not be the very nearest.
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
  bool project(const Request& request, Point& result) {
    relaxation_.build({request.near, request.from_row, request.radius, request.on_grid});
    for (const Cut* cut : request.cuts) relaxation_.add_row(cut->slopes, 1, cut->floor);
    const std::size_t dive = 2 * (domain_.caps.size() + (request.on_grid ? relaxation_.movers().size() : 0));
    return run(kInfinity, dive + request.nodes, result);
  }
};

}  // namespace elsewise
