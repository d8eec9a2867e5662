#include "methods/shared/fit.h"

#include <algorithm>

#include "methods/shared/projector.h"

namespace elsewise {

std::optional<Point> fitted(const Domain& domain, Point point) {
  const std::size_t numbers = domain.axes.size();
  domain.snap(point);
  const auto length = [&](std::size_t feature) {
    if (!domain.changes(point, feature)) return kInfinity;
    if (feature >= numbers) return domain.choices[feature - numbers].length[point.levels[feature - numbers]];
    const Axis& axis = domain.axes[feature];
    return axis.allows(axis.own) ? axis.length(point.numbers[feature]) : kInfinity;
  };
  for (const Cap& cap : domain.caps) {
    while (domain.changes_under(cap, point) > cap.most) {
      const std::size_t least = *std::ranges::min_element(cap.features, {}, length);
      if (length(least) == kInfinity) return std::nullopt;
      domain.undo(point, least);
    }
  }
  if (!domain.links_hold(point) && !Projector(domain).project({point, {}, false, kInfinity, true}, point))
    return std::nullopt;
  domain.tidy(point);
  return point;
}

}  // namespace elsewise
