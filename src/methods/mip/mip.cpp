#include "methods/mip/mip.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "elsewise/error.h"
#include "methods/local/descent.h"
#include "methods/mip/formulation.h"
#include "methods/shared/polish.h"
#include "numeric/cbc.h"

namespace elsewise {
namespace {

/// Each round solves the program again with more tangents. Far fewer close any sound one.
constexpr int kMostRefinements = 60;
/// With more possible neighbours, CBC does not get past its first nodes.
constexpr std::size_t kMostNeighbors = 2000;
constexpr std::string_view kSolverFailed = "the solver failed on the numbers of this program";

class MipSolver {
 public:
  MipSolver(Problem& problem, double gap) : problem_(problem), domain_(problem.domain()), gap_(gap) {}

  Proposal solve(const std::vector<Point>& start) {
    const auto restart = [&] {
      proposal_.candidates = start;
      best_ = start.empty() ? kNoDistance : domain_.distance(start.front());
    };
    // 1. Without the LOF limit, which often does not bind, and whose bound holds in any case.
    restart();
    close(false);
    if (proposal_.candidates.empty() || problem_.plausible(proposal_.candidates.front())) return std::move(proposal_);
    // 2. With it.
    restart();
    close(true);
    return std::move(proposal_);
  }

 private:
  [[nodiscard]] bool is_closed() const {
    return proposal_.lower_bound == kInfinity || proposal_.lower_bound >= best_.value * (1 - gap_ * 0.9);
  }

  MilpResult run_cbc(const Formulation& formulation, double cutoff) {
    if (problem_.out_of_time()) return {};
    MilpResult result = solve_milp(formulation.milp(), {gap_ / 2, cutoff, problem_.seconds_left()});
    if (result.failed) proposal_.note = kSolverFailed;
    if (!result.finished && !result.failed) problem_.give_up();
    return result;
  }

  void close(bool with_lof) {
    if (problem_.out_of_time()) return;
    // An answer narrows the Domain, and so the big-M bounds and the rows that can be neighbours.
    Formulation formulation(problem_, proposal_.candidates.empty() ? nullptr : &proposal_.candidates.front());
    if (with_lof) {
      const auto neighbors = possible_neighbors(formulation.domain(), *problem_.decision().density);
      if (neighbors.size() > kMostNeighbors) {
        proposal_.note = fmt::format("{} rows could be neighbours, too many for the program", neighbors.size());
        return;
      }
      formulation.add_lof(neighbors);
    }

    // Bounds come from the program with a margin of 0. If its solution is a tie, a stricter one gives the answer.
    double margin = 0;
    for (int round = 0; round < kMostRefinements && !is_closed(); ++round) {
      const MilpResult result = run_cbc(formulation, power(domain_.norm, best_.value * (1 - gap_ * 0.8)));
      if (margin == 0 && result.bound == kInfinity && best_.value < kInfinity) {
        // The program holds the best answer, so only rounding can have called it empty.
        proposal_.note = kSolverFailed;
        return;
      }
      if (margin == 0) proposal_.lower_bound = std::max(proposal_.lower_bound, root(domain_.norm, result.bound));
      if (result.values.empty()) break;
      const bool valid = offer(formulation.point(result.values), with_lof);
      if (!result.finished) break;
      if (formulation.refine(result.values, gap_ / 2)) continue;
      if (valid && (margin > 0 || is_closed())) break;
      const bool had_ties = formulation.break_ties(result.values);
      if (!had_ties && margin > 100 * problem_.needed_margin()) break;
      margin = std::max(2 * problem_.needed_margin(), had_ties ? margin : 10 * margin);
      formulation.require_margin(margin);
    }
    if (domain_.norm != Norm::infinity || best_.value == kInfinity) return;
    formulation.minimise_tie(best_.value);
    for (const double tie_margin : {margin, 2 * problem_.needed_margin()}) {
      formulation.require_margin(tie_margin);
      const MilpResult result = run_cbc(formulation, best_.tie * (1 - gap_));
      if (result.values.empty() || offer(formulation.point(result.values), with_lof)) break;
    }
  }

  /// A solution lies on the boundary. This steps across, if the grids allow, and keeps it if it is the best.
  bool offer(Point point, bool with_lof) {
    const auto valid = step_across(problem_, std::move(point), with_lof);
    if (!valid) return false;
    if (domain_.distance(*valid).beats(best_)) {
      best_ = domain_.distance(*valid);
      proposal_.candidates.assign({*valid});
    }
    return true;
  }

  Problem& problem_;
  const Domain& domain_;
  double gap_;
  Proposal proposal_;
  Distance best_ = kNoDistance;
};

}  // namespace

Proposal mip(Problem& problem, double gap, const std::vector<Point>& start) {
  return polished(problem, MipSolver(problem, gap).solve(start));
}

Milp linear_model(Problem& problem) {
  const Decision& decision = problem.decision();
  std::vector<std::string> changes;
  if (problem.domain().norm == Norm::two) changes.emplace_back("--norm 1 or inf");
  if (decision.density != nullptr && decision.density->norm() == Norm::two) {
    changes.emplace_back("--lof-norm 1 or inf (or --lof-max off)");
  }
  if (!decision.target.is_linear()) changes.emplace_back("no --threshold, with three or more classes");
  if (!changes.empty()) {
    throw InputError(fmt::format("--write-mip needs a linear model: use {}", fmt::join(changes, ", and ")));
  }
  Formulation formulation(problem, nullptr);
  formulation.require_margin(problem.needed_margin());
  if (decision.density != nullptr) formulation.add_lof(possible_neighbors(problem.domain(), *decision.density));
  return formulation.milp();
}

}  // namespace elsewise
