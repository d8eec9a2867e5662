#include "numeric/cbc.h"

#include <CbcEventHandler.hpp>
#include <CbcModel.hpp>
#include <ClpEventHandler.hpp>
#include <CoinPackedMatrix.hpp>
#include <OsiClpSolverInterface.hpp>
#include <algorithm>
#include <cmath>

namespace elsewise {
namespace {

/// What keeps CBC's bounds true.
struct CbcSlack {
  /// Tighter than the defaults, because big-M rows multiply them, and margins are near 1e-5.
  double tolerance = 1e-9;
  /// Taken off every bound that the solver reports: ten times its tolerance.
  double bound = 1e-8;
  /// Added to every range, as a share. A range becomes a big-M, and one that is too small cuts off solutions.
  double range = 1e-6;
};
constexpr CbcSlack kCbcSlack;

// The solvers keep the deadline themselves, and these handlers watch only for an interrupt. So no exception from a
// caller's clock passes through COIN-OR.
class RelaxationWatch final : public ClpEventHandler {
 public:
  explicit RelaxationWatch(const StopToken& token) : token_(token) {}

  /// 0 stops the solver, and -1 lets it go on.
  int event(Event which) override { return which == endOfIteration && token_.is_interrupted() ? 0 : -1; }
  [[nodiscard]] ClpEventHandler* clone() const override { return new RelaxationWatch(*this); }

 private:
  const StopToken& token_;
};

class NodeWatch final : public CbcEventHandler {
 public:
  explicit NodeWatch(const StopToken& token) : token_(token) {}

  using CbcEventHandler::event;
  CbcAction event(CbcEvent which) override { return which == node && token_.is_interrupted() ? stop : noAction; }
  [[nodiscard]] CbcEventHandler* clone() const override { return new NodeWatch(*this); }

 private:
  const StopToken& token_;
};

/// Solves the first relaxation under a watch of its own, since CBC looks up only between nodes.
void solve_relaxation(OsiClpSolverInterface& solver, const StopToken& stop) {
  ClpSimplex& simplex = *solver.getModelPtr();
  const RelaxationWatch watch(stop);
  simplex.passInEventHandler(&watch);
  if (const double seconds = stop.seconds_left(); seconds < kInfinity)
    simplex.setMaximumWallSeconds(std::max(0.0, seconds));
  solver.resolve();
  stop.throw_if_interrupted();
  const ClpEventHandler idle;
  simplex.passInEventHandler(&idle);
}

void load(const Milp& milp, OsiClpSolverInterface& solver) {
  std::vector<int> starts{0};
  std::vector<int> columns;
  std::vector<double> factors;
  std::vector<double> floors;
  std::vector<double> ceilings;
  for (const Milp::Row& row : milp.rows) {
    for (const auto& [variable, factor] : row.terms) {
      columns.push_back(static_cast<int>(variable));
      factors.push_back(factor);
    }
    starts.push_back(static_cast<int>(columns.size()));
    floors.push_back(row.floor);
    ceilings.push_back(row.is_equality ? row.floor : solver.getInfinity());
  }
  std::vector<double> lows;
  std::vector<double> highs;
  for (const Milp::Variable& variable : milp.variables) {
    lows.push_back(variable.bounds.low);
    highs.push_back(variable.bounds.high);
  }
  const CoinPackedMatrix matrix(false, static_cast<int>(lows.size()), static_cast<int>(floors.size()), starts.back(),
                                factors.data(), columns.data(), starts.data(), nullptr);
  solver.messageHandler()->setLogLevel(0);
  solver.loadProblem(matrix, lows.data(), highs.data(), milp.costs().data(), floors.data(), ceilings.data());
  solver.setDblParam(OsiPrimalTolerance, kCbcSlack.tolerance);
  solver.setDblParam(OsiDualTolerance, kCbcSlack.tolerance);
}

}  // namespace

MilpResult solve_milp(const Milp& milp, const MilpLimits& limits) {
  OsiClpSolverInterface solver;
  load(milp, solver);
  for (std::size_t j = 0; j < milp.variables.size(); ++j) {
    if (milp.variables[j].is_integer) solver.setInteger(static_cast<int>(j));
  }
  solve_relaxation(solver, limits.stop);
  if (solver.isProvenPrimalInfeasible()) return {.values = {}, .bound = kInfinity, .finished = true, .nodes = 1};
  if (!solver.isProvenOptimal()) return {.values = {}, .failed = !solver.getModelPtr()->isIterationLimitReached()};
  solver.getModelPtr()->setMaximumWallSeconds(-1);

  // CbcMain1 keeps global state, and its cut generators and heuristics share a random generator: none is used.
  CbcModel model(solver);
  model.setLogLevel(0);
  model.solver()->messageHandler()->setLogLevel(0);
  model.setIntegerTolerance(kCbcSlack.tolerance);
  model.setCutoffIncrement(kCbcSlack.tolerance);
  model.setAllowableFractionGap(limits.gap);
  model.setUseElapsedTime(true);
  if (const double seconds = limits.stop.seconds_left(); seconds < kInfinity)
    model.setMaximumSeconds(std::max(0.0, seconds));
  if (limits.cutoff < kInfinity) model.setCutoff(limits.cutoff);
  const NodeWatch watch(limits.stop);
  model.passInEventHandler(&watch);
  model.branchAndBound();
  limits.stop.throw_if_interrupted();

  MilpResult result;
  result.finished = model.status() == 0;
  result.failed = model.isAbandoned();
  result.nodes = 1 + static_cast<std::size_t>(model.getNodeCount());
  if (model.bestSolution() != nullptr) {
    result.values.assign(model.bestSolution(), model.bestSolution() + milp.variables.size());
    result.bound = std::min(model.getBestPossibleObjValue(), model.getObjValue() * (1 - limits.gap));
  } else {
    result.bound = result.finished ? limits.cutoff : std::min(limits.cutoff, model.getBestPossibleObjValue());
  }
  if (model.isAbandoned() || (!result.finished && result.bound > 1e40)) result.bound = 0;
  result.bound = std::max(0.0, result.bound - kCbcSlack.bound);
  return result;
}

std::vector<Interval> relaxed_ranges(const Milp& milp, std::span<const Sum> sums, const StopToken& stop) {
  OsiClpSolverInterface solver;
  load(milp, solver);
  solver.setHintParam(OsiDoDualInResolve, false, OsiHintTry);
  std::vector<Interval> ranges;
  for (const Sum& sum : sums) {
    const auto least = [&](double sign) {
      if (stop.must_stop()) return -kInfinity;
      std::vector<double> costs(milp.variables.size());
      for (const auto& [variable, factor] : sum.terms) costs[variable] += sign * factor;
      solver.setObjective(costs.data());
      solver.resolve();
      if (!solver.isProvenOptimal()) return -kInfinity;
      return sign * sum.constant + solver.getObjValue() - kCbcSlack.range * (1 + std::abs(solver.getObjValue()));
    };
    const Interval plain = milp.range(sum);
    ranges.push_back({std::max(plain.low, least(1)), std::min(plain.high, -least(-1))});
  }
  return ranges;
}

}  // namespace elsewise
