#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "space/features/dataset.h"
#include "space/features/point.h"

namespace elsewise {

/// So many rounding errors are allowed for, since each is an estimate: another runtime adds its terms in another order.
inline constexpr double kRoundingFactor = 4;

/// Changes of a single feature each.
struct Moves {
  std::vector<double> values;         ///< Numbers, which rise within each feature, or levels.
  std::vector<std::size_t> first{0};  ///< By feature: where its values start. Then their count.

  [[nodiscard]] std::span<const double> of(std::size_t feature) const {
    return std::span(values).subspan(first[feature], first[feature + 1] - first[feature]);
  }
};

/// One thread's way to run a model, or a part of one.
class Scorer {
 public:
  virtual ~Scorer() = default;

  /// Fast scores, a row for each point. A point's scores do not depend on the rest of its batch.
  virtual void score(std::span<const Point> points, std::span<double> scores) = 0;
  /// A row of fast scores for the point, and then one for each move from it. Returns the cost, in passes.
  virtual std::size_t score_moves(const Point& point, const Moves& moves, std::span<double> scores);
  /// Fast scores for points with the same levels, along which each number only rises or only falls. Returns the cost.
  virtual std::size_t score_path(std::span<const Point> points, std::span<double> scores) {
    score(points, scores);
    return points.size();
  }
  /// The slope of weights . scores along each number, at the point that was last scored, alone.
  virtual void gradient(std::span<const double> weights, std::span<double> slopes) = 0;
  /// The model's own weights in double precision, on the values as its inputs would receive them.
  virtual void score_exactly(const Point& point, std::span<double> scores) { score({&point, 1}, scores); }
  /// An estimate of the error that float32 arithmetic, ours or another runtime's, makes in a point's `exact` scores.
  virtual double rounding_error(const Point& point, std::span<const double> exact) = 0;
  /// For a score that is exactly a round number: whether float32 would give it too. Weights of a network all but never
  /// do that by chance.
  virtual bool is_exact_in_float(const Point& /*point*/, double /*score*/) { return true; }

 private:
  std::vector<Point> moved_;
};

/// The upper quartile of the rounding error on a sample of the data, since one point may happen to round well. Throws
/// InputError if the scores overflow.
double measure_rounding(Scorer& scorer, std::size_t outputs, const Dataset& data);

}  // namespace elsewise
