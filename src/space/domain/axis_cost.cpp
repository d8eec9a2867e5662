// What an Axis costs on the percentile scale, where that is piecewise linear and need not be convex.
#include <algorithm>
#include <cmath>

#include "space/domain/axis.h"

namespace elsewise {
namespace {

struct RankingTuning {
  /// The typical rates are those of a move past this share of the data.
  double typical_move = 0.1;
  /// A slope is averaged over this share on either side, since that of one percentile is mostly noise.
  double slope_window = 0.02;
};
constexpr RankingTuning kRanking;
/// For soundness: far above what rounding takes from a share.
constexpr double kShareSlack = 1e-13;

}  // namespace

void Axis::rank_by(const Percentiles& percentiles, Cost cost) {
  ranking = {&percentiles, percentiles.share(own), cost};
  const auto rate = [&](double move) { return move / (percentiles.value(ranking.own_share + move) - own); };
  up = cost.up * rate(kRanking.typical_move);
  down = cost.down * rate(-kRanking.typical_move);
}

double Axis::ranked_length(double value) const {
  const double passed = ranking.percentiles->share(value) - ranking.own_share;
  return std::abs(passed) * (value > own ? ranking.cost.up : ranking.cost.down);
}

Range Axis::ranked_reach(double budget) const {
  const auto end = [&](double sign, double cost) {
    const double share = ranking.own_share + sign * (budget / cost + kShareSlack * (1 + std::abs(ranking.own_share)));
    return std::nextafter(ranking.percentiles->value(share), sign * kInfinity);
  };
  return {end(-1, ranking.cost.down), end(1, ranking.cost.up)};
}

Axis Axis::floor_over(Range range) const {
  Axis line = *this;
  line.low = range.low;
  line.high = range.high;
  if (is_linear()) return line;
  line.ranking = {};
  const double nearest = std::clamp(own, range.low, range.high);
  if (range.high > nearest) line.up = ranking.cost.up * ranking.percentiles->least_chord(nearest, range.high);
  if (range.low < nearest) line.down = ranking.cost.down * ranking.percentiles->least_chord(nearest, range.low);
  if (range.low == nearest && nearest >= own) line.down = line.up;
  if (range.high == nearest && nearest <= own) line.up = line.down;
  if (nearest == own) return line;
  // Rounded towards the range, so that no length grows.
  line.own = std::nextafter(nearest - length(nearest) / (nearest > own ? line.up : -line.down), nearest);
  return line;
}

Cost Axis::rates_near(double value, Norm norm) const {
  if (is_linear() || value == own || length(value) == 0) return {up, down};
  const Percentiles& percentiles = *ranking.percentiles;
  const double share = percentiles.share(value);
  const double window =
      percentiles.value(share + kRanking.slope_window) - percentiles.value(share - kRanking.slope_window);
  const double slope = (value > own ? ranking.cost.up : ranking.cost.down) * 2 * kRanking.slope_window / window;
  const double chord = length(value) / std::abs(value - own);
  // The slope of a squared length is twice the length times its slope. Under the infinity norm, the length itself
  // counts.
  const double rate = norm == Norm::one ? slope : (norm == Norm::two ? std::sqrt(slope * chord) : chord);
  return value > own ? Cost{rate, down} : Cost{up, rate};
}

}  // namespace elsewise
