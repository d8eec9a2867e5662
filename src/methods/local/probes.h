#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "methods/constraints/constraints.h"
#include "numeric/random.h"
#include "problem/problem.h"

namespace elsewise {

/// Makes a batch of points to try in one slice, all in the Domain and near enough to matter.
class Probes {
 public:
  Probes(const Problem& problem, Projector& projector)
      : problem_(problem),
        domain_(problem.domain()),
        projector_(projector),
        fitter_(domain_, problem.decision().space),
        random_(problem.seed()) {}

  /// Starts a batch. `base` is the slice's nearest point, and `rival` the distance to beat.
  void begin(const Point& base, const Distance& rival);
  [[nodiscard]] std::span<const Point> points() const { return std::span(points_).first(count_); }

  /// Every point that would beat the rival, if they lie on a grid of at most `most`. False otherwise.
  bool add_whole_grid(std::size_t most);
  /// Each number alone, as far up and down as is worthwhile. Of many, only those with the steepest `slopes`.
  void add_axis_ends(std::span<const double> slopes);
  /// The numbers of the accepted rows of the data that are nearest to the base.
  void add_data_rows(std::size_t count);
  /// Random moves of few numbers and of many, at the rival's distance or, with `inside`, anywhere within it.
  void add_random(std::size_t count, bool inside);
  /// Points between `point` and near accepted rows of the data, number by number.
  void add_crossovers(const Point& point, std::size_t count);
  /// Random points around `centre`, spread by up to `spread` times its distance from the base.
  void add_around(const Point& centre, double spread, std::size_t count);
  /// `point` with one change cut back, and what that saves spent on another. `slopes` picks the most promising.
  void add_exchanges(const Point& point, std::span<const double> slopes, std::size_t most);

  /// Moves a point into the Domain, dropping changes at random to meet the caps. False if that fails.
  bool fit(Point& point);

 private:
  Point& next();
  /// Keeps the point from next(), if it can be fitted and is new.
  void keep();
  /// The length of the move from the base, in the norm that decides within this slice.
  [[nodiscard]] double length(const Point& point) const;
  /// Scales the move from the base to a length, as far as the ends allow.
  void scale_to(Point& point, double wanted) const;
  [[nodiscard]] double moved(std::size_t number, double signed_length) const;
  void find_near_rows();
  /// Keeps at most `count` of some numbers, in order: those that gain most for their cost or, with a `sign` of -1,
  /// least.
  void keep_steepest(std::vector<std::size_t>& numbers, std::span<const double> slopes, double sign,
                     std::size_t count) const;

  const Problem& problem_;
  const Domain& domain_;
  Projector& projector_;
  Fitter fitter_;
  Random random_;
  Point base_;
  Distance rival_;
  Norm norm_ = Norm::one;
  double radius_ = kInfinity;  ///< A longer move cannot beat the rival.
  std::size_t most_moves_ = 0;
  std::vector<std::size_t> free_;
  std::vector<Point> points_;
  std::size_t count_ = 0;
  std::vector<double>
      grid_;  ///< The numbers of the points of a whole grid, until it is known that they are few enough.
  std::vector<int> near_slice_;
  std::vector<std::uint32_t> near_rows_;
};

}  // namespace elsewise
