#include "explain/options_search.h"

#include <algorithm>
#include <utility>

namespace elsewise {
namespace {

/// Takes the closest answers that differ from those taken before, and gives the problem a cap for each.
std::vector<Passed> choose(Problem& problem, std::vector<Cap> caps, const std::vector<Passed>& pool,
                           std::size_t wanted) {
  const Domain& domain = problem.domain();
  std::vector<Passed> chosen;
  problem.set_caps(caps);
  for (const Passed& passed : pool) {
    if (chosen.size() == wanted || !domain.caps_hold(passed.point)) continue;
    chosen.push_back(passed);
    auto changed = domain.changed_features(passed.point);
    if (changed.empty()) break;
    const std::size_t most = changed.size() - 1;
    caps.push_back({std::move(changed), most});
    problem.set_caps(caps);
  }
  return chosen;
}

}  // namespace

std::vector<Passed> find_options(Problem& problem, const Gate& gate, const Propose& propose, std::size_t wanted) {
  // A later run may beat an earlier answer and displace it, so the choice is made anew from all, with a few runs spare.
  const std::vector<Cap> own_caps = problem.domain().caps;
  std::vector<Passed> pool;
  std::vector<Passed> chosen;
  for (std::size_t run = 0; run < 2 * wanted + 2 && chosen.size() < wanted; ++run) {
    std::optional<Passed> passed;
    const double margin = problem.needed_margin();
    for (Point& candidate : propose(problem)) {
      if ((passed = gate.pass(problem, std::move(candidate)))) break;
    }
    if (!passed && problem.needed_margin() > margin) continue;
    if (!passed) break;
    pool.insert(std::ranges::upper_bound(pool, passed->distance, std::less{}, &Passed::distance), std::move(*passed));
    chosen = choose(problem, own_caps, pool, wanted);
    if (chosen.size() < wanted && problem.out_of_time()) break;
  }
  return chosen;
}

}  // namespace elsewise
