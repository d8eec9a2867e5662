// A search that needs no gradient. Each step scores every move of a single feature, and takes the one that gains most
// for its cost. Climbs start again from the best point with a part of it knocked out.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "methods/local/stops.h"
#include "methods/shared/incumbent.h"
#include "methods/shared/projector.h"
#include "numeric/random.h"

namespace elsewise {

class Stepwise {
 public:
  Stepwise(Problem& problem, Incumbent& best)
      : problem_(problem), domain_(problem.domain()), stops_(problem), best_(best), random_(problem.seed()) {}

  /// Moves a point to where the Domain's expressions hold. False if that fails.
  bool meet_expressions(Point& point, std::optional<std::size_t> held = std::nullopt);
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

  /// Where a climb stands.
  struct Standing {
    double clearance;
    double spent;
    std::size_t room;  ///< Features that the cap still lets change.
  };

  /// Under a cap on all features. Without one, their number.
  [[nodiscard]] std::size_t changes_left(const Point& point) const;
  /// The one of moves_ that gains most beyond its price, which falls if none pays. Null if none gains.
  const Move* best_at_price(const Standing& standing, double& price) const;
  /// On a wide table, keeps later scans to the stretch of each number in which one of moves_ nearly pays the price.
  void focus(const Standing& standing, double price);
  /// Plans the cheapest few of moves_ that would be accepted if their gains added up, and returns the best of those.
  /// Null if none gains.
  const Move* first_of_plan(const Point& point, const Standing& standing);
  /// Calls `visit` with each move from the last scanned point that obeys the rules and costs less than `limit`.
  template <class Visit>
  void for_each_move(const Point& point, double limit, const Visit& visit);
  /// A number that grows with the distance, and adds up over the features where it can.
  [[nodiscard]] double cost(const Distance& distance) const;
  /// A point that the scans accept, if the moves reach one.
  std::optional<Point> rise(Point point, std::optional<std::size_t> held);
  /// Whether a point that the last scan accepts is valid. With one model, it is also offered.
  bool passes(const Point& point);
  /// False if it does not end at a point that passes.
  bool pull_back(Point& point);

  Problem& problem_;
  const Domain& domain_;
  Stops stops_;
  Incumbent& best_;
  Random random_;
  double radius_ = kInfinity;           ///< That of the stops.
  double deficit_ = 0;                  ///< The most that a start has lacked of being accepted.
  std::optional<Projector> projector_;  ///< For meeting expressions.
  std::size_t climbs_ = 0;
  std::optional<Point> highest_;  ///< While there is no answer: the point that came closest to being accepted.
  double highest_clearance_ = -kInfinity;
  Point moved_;
  std::vector<Move> moves_;
};

}  // namespace elsewise
