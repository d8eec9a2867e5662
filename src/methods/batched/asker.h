#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "methods/constraints/constraints.h"
#include "methods/shared/incumbent.h"
#include "numeric/random.h"

namespace elsewise {

/// Gathers points, asks the model about them all in one call, and keeps the nearest valid one. No point is asked twice.
class Asker {
 public:
  /// Names a point that was added. Its reading is there after the next ask().
  using Ticket = std::size_t;
  struct Sample {
    Point point;
    Distance distance;
    Ticket ticket = 0;
  };

  Asker(Problem& problem, bool with_overshoot);

  /// Adds a point as it is. If it breaks a rule, it tells of the model but is no answer.
  Ticket add(const Point& point);
  /// Moves a point into the Domain, as it would be written. False if that fails.
  bool fit(Point& point);
  /// Adds a point after fit(), unless it is too far to be of use.
  void propose(Point point);
  [[nodiscard]] std::size_t size() const { return waiting_.size(); }
  /// Calls the model, unless no point waits. Returns the points that it was asked about.
  std::vector<Sample> ask();

  /// The clearance, or for a probability the same in log odds, in which the effects of features more nearly add up.
  [[nodiscard]] double lead(Ticket ticket) const { return readings_[ticket].lead; }
  /// The share by which a point's LOF is above the limit; negative if it is below.
  double excess(Ticket ticket, const Point& point);
  /// What the Domain's nearest point lacks of being accepted, as a lead. It is positive.
  [[nodiscard]] double deficit() const;
  /// Whether the LOF limit has ruled out an accepted point that is nearer than the best.
  [[nodiscard]] bool lof_binds() const;
  /// Whether the model has given more than a yes and a no.
  [[nodiscard]] bool is_graded() const { return distinct_leads_.size() > 2; }

  [[nodiscard]] const Incumbent& best() const { return best_; }
  /// The Domain's nearest point, but for rules on several features.
  [[nodiscard]] const Point& base() const { return base_; }
  [[nodiscard]] const Domain& domain() const { return problem_.domain(); }
  [[nodiscard]] Problem& problem() { return problem_; }
  [[nodiscard]] Projector& projector() { return projector_; }
  [[nodiscard]] Random& random() { return random_; }

 private:
  struct Reading {
    double lead = 0;
    double lof = 0;  ///< 0 until it is needed.
  };

  void offer(std::vector<const Sample*> accepted);
  /// Keeps a few of the samples, whose overshoots are then judged in one call.
  void judge_some(std::vector<const Sample*>& accepted);

  Problem& problem_;
  Projector projector_;
  Fitter fitter_;
  Random random_;
  Incumbent best_;
  Point base_;
  Distance nearest_outlier_ = kNoDistance;
  std::vector<Point> waiting_;
  std::vector<Reading> readings_;
  std::unordered_map<std::uint64_t, Ticket> tickets_;  ///< By a point's hash.
  std::vector<double> distinct_leads_;                 ///< The first three.
};

/// The allowed value nearest to `value`, with the digits that an answer would have.
double written_value(const Axis& axis, double value);

}  // namespace elsewise
