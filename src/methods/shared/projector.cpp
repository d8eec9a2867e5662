#include "methods/shared/projector.h"

#include <algorithm>
#include <cmath>

namespace elsewise {
namespace {

struct ProjectorTuning {
  /// As a distance, how far inside a broken condition the first tangent aims: past the solver's tolerance, but so near
  /// that a grid point on the boundary is still found. Later ones aim farther, as a strict inequality needs.
  double first_aim = 2 * kFeasibilityTolerance;
  double aim_growth = 4;
  int growths = 7;
  /// Rounds of tangents in one projection, over all its nodes.
  int most_separations = 40;
};
constexpr ProjectorTuning kProjector;

}  // namespace

bool Projector::project(const Request& request, Point& result) {
  relaxation_.build({request.near, request.from_row, request.radius, request.on_grid});
  for (const Cut* cut : request.cuts) relaxation_.add_row(cut->slopes, 1, cut->floor);
  if (domain_.has_expressions()) {
    if (!tangents_) tangents_.emplace(domain_);
    for (const Cut& cut : tangents_->around(request.near)) relaxation_.add_row(cut.slopes, 1, cut.floor);
    separations_ = 0;
  }
  const std::size_t dive = 2 * (domain_.caps.size() + (request.on_grid ? relaxation_.movers().size() : 0));
  return run(kInfinity, dive + request.nodes, result);
}

bool Projector::separate(std::span<const double> /*z*/) {
  if (!tangents_) return false;
  const double aim = kProjector.first_aim * std::pow(kProjector.aim_growth, std::min(separations_, kProjector.growths));
  const auto cuts = tangents_->against(current_, aim);
  if (cuts.empty()) return false;
  for (const Cut& cut : cuts) relaxation_.add_row(cut.slopes, 1, cut.floor);
  // A row that nothing meets ends the node.
  if (++separations_ > kProjector.most_separations) relaxation_.add_row(std::vector<double>(domain_.axes.size()), 1, 1);
  return true;
}

}  // namespace elsewise
