#include "explain/options_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace elsewise {
namespace {

/// A bound may pass an answer's distance by this share and this length: the tolerances of the solvers behind it.
constexpr double kBoundShare = 1e-6;
constexpr double kBoundLength = 1e-7;

/// A bound passes a gate too. An answer that is closer than it shows that the proof was wrong.
double checked_bound(double bound, double distance) {
  if (bound <= distance * (1 + kBoundShare) + kBoundLength) return std::min(bound, distance);
  throw std::logic_error(fmt::format(
      "internal error: a lower bound of {} was proved, but there is an answer at distance {}; please report this",
      bound, distance));
}

/// It rises when the gate asks more of a model.
double needed_margins(const Problem& problem) {
  double sum = 0;
  for (const Problem* member : problem.members()) sum += member->needed_margin();
  return sum;
}

/// Takes the closest answers that differ from those taken before, and gives the problem a cap for each.
void choose(Problem& problem, std::vector<Cap> caps, const std::vector<Passed>& pool, const ProvedBounds& proofs,
            std::size_t wanted, FoundOptions& found) {
  const Domain& domain = problem.domain();
  found.answers.clear();
  problem.set_caps(caps);
  for (const Passed& passed : pool) {
    if (found.answers.size() == wanted || !domain.caps_hold(passed.point)) continue;
    found.answers.emplace_back(passed).answer.lower_bound = checked_bound(proofs.under(caps), passed.distance.value);
    auto changed = domain.changed_features(passed.point);
    if (changed.empty()) break;
    const std::size_t most = changed.size() - 1;
    caps.push_back({std::move(changed), most});
    problem.set_caps(caps);
  }
  found.next_bound = proofs.under(caps);
}

}  // namespace

FoundOptions find_options(Problem& problem, const Gate& gate, const Propose& propose, std::size_t wanted, double gap) {
  // A later run may beat an earlier answer and displace it, so the choice is made anew from all, with a few runs spare.
  const std::vector<Cap> own_caps = problem.domain().caps;
  std::vector<Passed> pool;
  ProvedBounds proofs;
  FoundOptions found;
  for (std::size_t run = 0; run < 2 * wanted + 2 && found.answers.size() < wanted; ++run) {
    const double margin = needed_margins(problem);
    Proposal proposal = propose(problem);
    proofs.add(problem.domain().caps, proposal.lower_bound);
    if (proposal.ending.reason != StopReason::finished) found.ending = proposal.ending;
    const std::size_t known = pool.size();
    for (Point& candidate : proposal.candidates) {
      auto passed = gate.pass(problem, std::move(candidate));
      if (!passed) continue;
      pool.insert(std::ranges::upper_bound(pool, passed->distance, std::less{}, &Passed::distance), std::move(*passed));
      break;
    }
    choose(problem, own_caps, pool, proofs, wanted, found);
    if (pool.size() == known && needed_margins(problem) == margin) break;
    if (found.answers.size() < wanted && problem.out_of_time()) break;
  }
  for (Passed& passed : found.answers) {
    Answer& answer = passed.answer;
    if (answer.lower_bound > 0 && answer.lower_bound >= answer.distance * (1 - gap)) answer.status = Status::optimal;
  }
  problem.set_caps(own_caps);
  return found;
}

}  // namespace elsewise
