// A search that needs no gradient. Each step scores every move of a single feature, and takes the one that gains most
// for its cost. Climbs start again from the best point with a part of it knocked out.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "methods/local/stops.h"
#include "numeric/random.h"

namespace elsewise {

class Stepwise {
 public:
  /// With `with_lof` false, the LOF limit is left out.
  Stepwise(Problem& problem, Stops& stops, bool with_lof)
      : problem_(problem), domain_(problem.domain()), stops_(stops), with_lof_(with_lof), random_(problem.seed()) {}

  [[nodiscard]] const std::optional<Point>& best() const { return best_; }
  [[nodiscard]] const Distance& best_distance() const { return best_distance_; }

  /// Takes any point, if it is valid and the best so far. True if it is valid.
  bool offer(const Point& point);
  /// Climbs from a point until it is accepted, with one feature `held`, and then pulls it back towards the row.
  void climb(Point point, std::optional<std::size_t> held = std::nullopt);
  /// Pulls back the nearest accepted rows of the data, as far as they can be made to obey the rules.
  void start_from_data(std::size_t rows);
  /// Climbs from parts of the best point, until `patience` climbs in a row gain nothing.
  void improve(std::size_t patience);
  /// Bisects each of the best point's changes, for where the stops are too far apart.
  void refine();

 private:
  struct Move {
    std::size_t feature = 0;
    Stops::Stop stop{};
    Distance distance = kNoDistance;
  };

  /// Calls `visit` with each move from the last scanned point that obeys the rules and costs less than `limit`.
  template <class Visit>
  void for_each_move(const Point& point, double limit, const Visit& visit);
  /// A number that grows with the distance, and adds up over the features where it can.
  [[nodiscard]] double cost(const Distance& distance) const;
  void pull_back(Point point);

  Problem& problem_;
  const Domain& domain_;
  Stops& stops_;
  bool with_lof_;
  Random random_;
  std::optional<Point> best_;
  Distance best_distance_ = kNoDistance;
  double radius_ = kInfinity;  ///< That of the stops.
  double deficit_ = 0;         ///< The most that a start has lacked of being accepted.
  Point moved_;
  std::vector<Move> moves_;
};

}  // namespace elsewise
