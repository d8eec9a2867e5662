#include "explain/way_out.h"

#include <fmt/format.h>

#include <utility>

#include "methods/search/ascent.h"
#include "methods/search/search.h"
#include "space/removals.h"

namespace elsewise {

std::string way_out(const Run& run, const Subject& subject) {
  std::string best_rule;
  Distance best = kNoDistance;
  const auto try_without = [&](const std::string& rule, Problem& problem) {
    for (Point& candidate : search(problem).candidates) {
      const auto passed = run.gate(subject.row()).pass(problem, std::move(candidate));
      if (!passed || !passed->distance.beats(best)) continue;
      best = passed->distance;
      best_rule = rule;
    }
  };

  std::string text;
  Explanation unused;
  if (auto problem = subject.pose(run.rulebook(), unused)) {
    if (const auto highest = highest_point(*problem)) {
      const Target& target = problem->goal().target;
      text = fmt::format("the best {} reached within the rules is {:.{}g}; ",
                         target.is_interval() ? "value" : "probability",
                         target.outcome(problem->exact_scores(*highest)), target.is_interval() ? 6 : 3);
    }
    problem->lift_lof_limit();
    if (problem->has_lof_limit()) try_without("the LOF limit", *problem);
  }
  for (const auto& [rule, rest] : single_removals(run.rulebook(), run.prepared().space)) {
    if (auto problem = subject.pose(rest, unused)) try_without(rule, *problem);
  }
  if (best_rule.empty()) return text + "no single rule was found whose removal gives an answer";
  return fmt::format("{}without {} there is an answer at distance {:.4g}", text, best_rule, best.value);
}

}  // namespace elsewise
