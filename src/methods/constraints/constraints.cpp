#include "methods/constraints/constraints.h"

#include <algorithm>

#include "methods/constraints/caps.h"
#include "methods/constraints/conditions.h"
#include "methods/constraints/formulas.h"
#include "methods/constraints/grids.h"
#include "methods/constraints/links.h"
#include "methods/constraints/plausibility.h"

namespace elsewise {

Constraints constraints_of(const BoxLimits& limits, Problem* lof_of) {
  // Of those that a witness breaks, the first splits its box.
  Constraints all;
  if (!limits.domain().caps.empty()) all.push_back(std::make_unique<Caps>(limits));
  if (lof_of != nullptr) all.push_back(std::make_unique<Plausibility>(*lof_of, limits));
  all.push_back(std::make_unique<Grids>(limits));
  if (limits.domain().has_expressions()) all.push_back(std::make_unique<Conditions>(limits));
  if (!limits.domain().derived.empty()) all.push_back(std::make_unique<Formulas>(limits));
  if (!limits.domain().links.empty()) all.push_back(std::make_unique<Links>(limits));
  return all;
}

bool Fitter::fit(Point& point, const Repair& how) {
  // Snapping can undo a small change, so it comes before the caps count them.
  limits_.domain().snap(point);
  return std::ranges::all_of(constraints_,
                             [&](const auto& each) { return !each->has_repair() || each->repair(point, how); });
}

std::optional<Point> fitted(const Problem& problem, Point point) {
  Projector projector(problem.domain());
  if (!Fitter(problem.domain(), problem.decision().space).fit(point, {projector})) return std::nullopt;
  problem.domain().tidy(point);
  return point;
}

}  // namespace elsewise
