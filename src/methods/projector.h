#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <vector>

#include "numeric/dual_active_set.h"
#include "numeric/dual_simplex.h"
#include "space/domain.h"

namespace elsewise {

/// slopes . numbers >= floor, in raw units.
struct Cut {
  std::vector<double> slopes;
  double floor = 0;
};

/// Finds the nearest point of a Domain that satisfies some cuts, within one slice. Caps and grids are handled by
/// depth-first branching within a budget, so with those the point may not be the very nearest.
class Projector {
 public:
  struct Request {
    const Point& near;  ///< Gives the slice, and the middle of the trust region.
    std::span<const Cut* const> cuts;
    bool from_row = true;       ///< Whether distance is measured from the row, or else from `near`.
    double radius = kInfinity;  ///< How far each number may be from `near`, as a distance. Grids get a step more.
    bool on_grid = false;
    std::size_t nodes = 12;  ///< Solves allowed beyond one dive.
  };

  explicit Projector(const Domain& domain) : domain_(domain) {}

  /// False if no point was found.
  bool project(const Request& request, Point& result);

 private:
  /// A number that may move. Its move is rise / up - fall / down, or just rise / up if it has no `fall`.
  struct Mover {
    std::size_t number;
    double centre;
    std::size_t rise;
    std::size_t fall;
    bool has_fall;
    bool counted;  ///< This branch has given it a place under the caps.
  };

  void add_variables(const Request& request);
  void add_rows(const Request& request);
  void add_row(std::span<const double> slopes, double sign, double floor);
  void read_point(std::span<const double> z);
  [[nodiscard]] const Cap* broken_cap() const;
  [[nodiscard]] const Mover* coarsest_off_grid() const;

  template <class Solver>
  void restrict(Solver& solver, const Mover& mover, double low, double high) const;
  template <class Solver>
  void branch(std::deque<Solver>& stack, std::size_t depth);
  template <class Solver>
  void branch_on_cap(std::deque<Solver>& stack, std::size_t depth, const Cap& cap);

  const Domain& domain_;
  Norm norm_ = Norm::one;
  bool on_grid_ = false;
  std::size_t nodes_left_ = 0;
  double cutoff_ = kInfinity;
  Program program_;
  std::vector<Mover> movers_;
  std::vector<double> row_;
  Point centre_;  ///< Fixed numbers have their final values in it.
  Point current_;
  Point best_;
  std::deque<DualSimplex> simplex_stack_;
  std::deque<DualActiveSet> active_set_stack_;
};

}  // namespace elsewise
