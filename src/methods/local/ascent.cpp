#include "methods/local/ascent.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "methods/local/probes.h"

namespace elsewise {
namespace {

struct AscentTuning {
  /// Single moves from the best random point. The result only words a note, so a rough one will do.
  int ascent_rounds = 30;
  /// Steps into which each axis is cut for them.
  int values_on_axis = 8;
  /// The points that it starts from the best of.
  std::size_t random_points = 200;
};
constexpr AscentTuning kAscent;

/// The point with one feature set otherwise, in every way.
std::vector<Point> single_moves(const Domain& domain, const Point& from) {
  std::vector<Point> moves;
  for (std::size_t i = 0; i < domain.axes.size(); ++i) {
    const Axis& axis = domain.axes[i];
    double last = kInfinity;
    for (int at = 0; at <= kAscent.values_on_axis && !axis.is_fixed(); ++at) {
      const double value = axis.snap(axis.low + (axis.high - axis.low) * at / kAscent.values_on_axis);
      if (value != std::exchange(last, value) && value != from.numbers[i]) moves.emplace_back(from).numbers[i] = value;
    }
  }
  for (std::size_t c = 0; c < domain.choices.size(); ++c) {
    for (int level = 0; level < std::ssize(domain.choices[c].length); ++level) {
      if (domain.choices[c].allows(level)) moves.emplace_back(from).levels[c] = level;
    }
  }
  return moves;
}

}  // namespace

std::optional<Point> highest_point(Problem& problem) {
  const Domain& domain = problem.domain();
  Projector projector(domain);
  Probes probes(problem, projector);
  probes.begin(domain.row, kNoDistance);
  probes.add_random(kAscent.random_points, true);
  std::vector<Point> points(probes.points().begin(), probes.points().end());
  points.push_back(domain.row);

  std::optional<Point> best;
  double highest = -kInfinity;
  for (int round = 0; round < kAscent.ascent_rounds; ++round) {
    for (Point& point : points) {
      if (round > 0 && problem.out_of_time()) return best;
      probes.fit(point);
    }
    std::erase_if(points, [&](const Point& point) { return !domain.contains(point); });
    std::vector<double> clearances(points.size());
    problem.clearances(points, clearances);
    const auto top = std::ranges::max_element(clearances);
    if (top == clearances.end() || *top <= highest) break;
    highest = *top;
    best = points[top - clearances.begin()];
    points = single_moves(domain, *best);
  }
  return best;
}

}  // namespace elsewise
