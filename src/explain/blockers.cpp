#include "explain/blockers.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "methods/local/ascent.h"
#include "methods/methods.h"
#include "space/removals.h"

namespace elsewise {

std::vector<Blocker> blockers(const Run& run, const Subject& subject, const StopToken& stop) {
  const auto searched = [&](Problem& problem) {
    problem.set_stop(stop);
    Distance best = kNoDistance;
    for (Point& candidate : default_search(problem).candidates) {
      if (const auto passed = run.gate(subject.row()).pass(problem, std::move(candidate)))
        best = std::min(best, passed->distance);
    }
    return best;
  };
  std::vector<Blocker> found;
  const auto try_without = [&](const std::string& rule, Problem& problem) {
    if (const Distance best = searched(problem); best < kNoDistance) found.push_back({rule, best});
  };
  Explanation unused;
  if (auto problem = subject.pose(run.rulebook(), unused)) {
    // If it was only the method or the time limit that failed, no rule is to blame.
    if (searched(*problem) < kNoDistance || problem->was_cut_short()) return {};
    if (problem->has_lof_limit()) {
      problem->lift_lof_limit();
      try_without("the LOF limit", *problem);
    }
  }
  for (const auto& [rule, rest] : single_removals(run.rulebook(), run.prepared().space)) {
    if (stop.must_stop()) break;
    if (auto problem = subject.pose(rest, unused)) try_without(rule, *problem);
  }
  return found;
}

std::string advice(const Run& run, const Subject& subject) {
  const StopToken stop = run.start_clock();
  std::string text;
  Explanation unused;
  if (auto problem = subject.pose(run.rulebook(), unused)) {
    problem->set_stop(stop);
    if (const auto highest = highest_point(*problem)) {
      const Target& target = problem->decision().target;
      text = fmt::format("the best {} reached within the rules is {:.{}g}; ",
                         target.is_interval() ? "value" : "probability",
                         target.outcome(problem->exact_scores(*highest)), target.is_interval() ? 6 : 3);
    }
  }
  const std::vector<Blocker> all = blockers(run, subject, stop);
  if (all.empty()) {
    return text + "no single rule was found whose removal gives an answer" +
           (stop.must_stop() ? ", within the time limit" : "");
  }
  const Blocker& best =
      *std::ranges::min_element(all, [](const Blocker& a, const Blocker& b) { return a.distance.beats(b.distance); });
  return fmt::format("{}without {} there is an answer at distance {:.4g}", text, best.rule, best.distance.value);
}

}  // namespace elsewise
