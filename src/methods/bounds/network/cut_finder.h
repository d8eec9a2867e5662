// Finds concavity cuts for a model that is one ReLU network, from a ConvexBound around a box's apex.
//
// A linear bound has to let every ReLU be at its worst at once. Under the 1-norm or a cap, a point can move only few
// numbers far, and a cut asks about one ray at a time. That is much tighter where many numbers are free.
// Guarantee: in exact arithmetic, the model accepts no point whose share is below 1.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "methods/bounds/network/concavity_cut.h"
#include "methods/bounds/network/convex_bound.h"
#include "problem/problem.h"

namespace elsewise {

class CutFinder {
 public:
  /// Whether the problem's model and rules allow cuts.
  static bool suits(const Problem& problem);
  /// Of a problem that it suits.
  static const AttachedNetwork& network_of(const Problem& problem);

  /// An accepted point has each of `margins` at least 0. They are forms of the scores.
  CutFinder(const Problem& problem, const BoxLimits& limits, std::vector<LinearForm> margins);

  /// Whether a cut should bound a slice better than a linear bound.
  [[nodiscard]] bool serves(const Box& box, double radius) const;
  /// Nothing unless the apex is clearly rejected.
  std::optional<ConcavityCut> find(const Box& box, double radius);
  /// The one that the last cut was for.
  [[nodiscard]] const LinearForm& margin() const { return margins_[margin_]; }
  [[nodiscard]] std::span<const LinearForm> margins() const { return margins_; }
  [[nodiscard]] std::size_t work() const { return work_; }

 private:
  /// The search for one ray's clear move.
  struct Search {
    struct Sample {
      double move;
      double value;
    };
    Ray ray;
    double longest;                      ///< The longest move that would be of use.
    double next;                         ///< The move to try; 0 once the search is over.
    Sample below{};                      ///< The longest move with a value below 0.
    Sample above{kInfinity, kInfinity};  ///< The shortest with any other.

    /// By convexity, the bound is at most 0 up to where the chord between the two samples is.
    [[nodiscard]] double clear() const;
  };

  /// Starts a search for each ray along which the box extends from its apex.
  void aim_rays(const Box& box, const Point& apex, double radius);
  /// Tries the next move of each open search. False if there is none.
  bool sample_rays();

  const AttachedNetwork& network_;
  const Space& space_;
  const BoxLimits& limits_;
  std::vector<LinearForm> margins_;
  std::size_t margin_ = 0;
  std::optional<ConvexBound> bound_;  ///< Made on first use.
  std::vector<Search> searches_;
  std::size_t work_ = 0;
};

}  // namespace elsewise
