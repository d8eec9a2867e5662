// Local moves within one slice. Each step linearises the margin and the LOF, and projects onto the cuts that gives.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "methods/shared/projector.h"
#include "problem/problem.h"

namespace elsewise {

/// A point, and the constraints' linearisations at it.
struct Trial {
  Point point;
  Distance distance;
  double clearance = 0;
  double lof = 0;  ///< 0 if it was not asked for.
  bool valid = false;
  Cut accepted;
  Cut plausible;
  std::vector<Cut> next_tightest;  ///< With several models, `accepted` is that of the tightest.
};

class Descent {
 public:
  /// With `with_lof` false, the LOF limit is left out.
  Descent(Problem& problem, Projector& projector, bool with_lof)
      : problem_(problem), projector_(projector), with_lof_(with_lof) {}

  /// Fills in the rest from the trial's point. With `lazy`, a rejected point's LOF is not asked for.
  void evaluate(Trial& trial, bool lazy = false);

  /// Newton steps from an evaluated trial to a valid point, grids aside. False if they find none; the trial is then
  /// the one that came closest to being accepted.
  bool reach(Trial& trial, std::size_t steps);

  /// Moves a valid trial towards the row, grids aside, until it gains less than `tolerance` of its distance. It gives
  /// up early if it shows no promise of beating `rival`, and returns false if it heads for one of the known `ends`.
  bool descend(Trial& trial, double tolerance, const Distance& rival, std::span<const Point> ends = {});
  /// Whether an evaluated trial's own cuts lead to one of the `ends` of earlier descents.
  bool leads_to(const Trial& trial, std::span<const Point> ends);

  /// Looks for a valid point on the grids that beats `rival`, near a trial that descend() left.
  bool settle(Trial& trial, const Distance& rival);

 private:
  /// Cuts from recent points, kept so as not to zigzag along a ridge.
  static constexpr std::size_t kMemory = 6;

  void remember(const Cut& cut);
  void remember_broken(const Trial& trial);
  void collect_cuts(const Trial& trial);
  bool newton_step(Trial& trial, double overshoot);
  /// Where the cuts' nearest grid points are not valid: steps so far inside the cuts that plain rounding stays valid.
  bool round_from_inside(Trial& trial, const Distance& rival);
  /// Whether a step's target is about as good as one of the `ends`, and beside it.
  [[nodiscard]] bool is_known(const Point& target, std::span<const Point> ends) const;
  [[nodiscard]] double longest_move(const Point& from, const Point& to) const;

  Problem& problem_;
  Projector& projector_;
  bool with_lof_;
  std::vector<Cut> memory_ = std::vector<Cut>(kMemory);
  std::size_t remembered_ = 0;
  std::vector<const Cut*> cuts_;
  Trial next_;
  std::vector<Cut> shifted_;
};

/// From a point on the boundary, a valid one of the Domain next to it. Numbers that have a grid stay.
std::optional<Point> step_across(Problem& problem, Point point, bool with_lof);
/// The same within a `local` part of the Domain.
std::optional<Point> step_across(Problem& problem, Point point, bool with_lof, Domain local);

}  // namespace elsewise
