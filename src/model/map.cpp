#include "model/map.h"

#include <cmath>

#include "numeric/vectors.h"

namespace elsewise {
namespace {

bool is_outside(const Step& step, double x) {
  switch (step.kind) {
    case Step::Kind::log:
    case Step::Kind::power:
      return x < 0;
    case Step::Kind::log1p:
      return x < -1;
    case Step::Kind::box_cox:
      return x <= 0;
    case Step::Kind::normal_quantile:
      return x < 0 || x > 1;
    default:
      return false;
  }
}

bool is_defined(std::span<const Step> steps, double x) {
  for (const Step& step : steps) {
    if (is_outside(step, x)) return false;
    x = step.apply(x);
    if (!std::isfinite(x)) return false;
  }
  return true;
}

}  // namespace

bool leaves_domain(std::span<const Step> steps, double x) {
  for (const Step& step : steps) {
    if (is_outside(step, x)) return true;
    x = step.apply(x);
  }
  return false;
}

std::vector<double> jumps(std::span<const Step> steps, Storage storage) {
  std::vector<double> found;
  for (std::size_t s = 0; s < steps.size() && direction(steps.first(s)) != 0; ++s) {
    if (steps[s].kind != Step::Kind::pieces) continue;
    const Piecewise& pieces = *steps[s].pieces;
    for (std::size_t k = 0; k < pieces.breaks.size(); ++k) {
      if (!pieces.jumps_at(k)) continue;
      const double last = last_alike(
          kAllFloats, [&](double x) { return through(steps.first(s), as_stored(x, storage)) <= pieces.breaks[k]; });
      if (last < kAllFloats.high) found.push_back(last);
    }
  }
  sort_distinct(found);
  return found;
}

Range defined_around(std::span<const Step> steps, Storage storage, double usual) {
  if (!is_defined(steps, as_stored(usual, storage))) return kAllFloats;
  const auto farthest = [&](double sign) {
    return sign * last_alike({sign * usual, kAllFloats.high},
                             [&](double x) { return is_defined(steps, as_stored(sign * x, storage)); });
  };
  return {farthest(-1), farthest(1)};
}

}  // namespace elsewise
