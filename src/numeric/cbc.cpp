#include "numeric/cbc.h"

#include <CbcModel.hpp>
#include <CoinPackedMatrix.hpp>
#include <OsiClpSolverInterface.hpp>
#include <algorithm>
#include <cmath>

namespace elsewise {
namespace {

/// Tighter than the defaults, because big-M rows multiply them, and margins are near 1e-5.
constexpr double kSolverTolerance = 1e-9;
/// Taken off every bound that the solver reports, and added to every range.
constexpr double kBoundSlack = 1e-8;
constexpr double kRangeSlack = 1e-6;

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
  solver.setDblParam(OsiPrimalTolerance, kSolverTolerance);
  solver.setDblParam(OsiDualTolerance, kSolverTolerance);
}

}  // namespace

MilpResult solve_milp(const Milp& milp, const MilpLimits& limits) {
  OsiClpSolverInterface solver;
  load(milp, solver);
  for (std::size_t j = 0; j < milp.variables.size(); ++j) {
    if (milp.variables[j].is_integer) solver.setInteger(static_cast<int>(j));
  }
  // The first relaxation gets a clock of its own, since CBC looks at the time only between nodes.
  if (limits.seconds < kInfinity) solver.getModelPtr()->setMaximumWallSeconds(limits.seconds);
  solver.resolve();
  if (solver.isProvenPrimalInfeasible()) return {{}, kInfinity, true};
  if (!solver.isProvenOptimal()) return {{}, 0, false, !solver.getModelPtr()->isIterationLimitReached()};
  solver.getModelPtr()->setMaximumWallSeconds(-1);

  // CbcMain1 keeps global state, and its cut generators and heuristics share a random generator: none is used.
  CbcModel model(solver);
  model.setLogLevel(0);
  model.solver()->messageHandler()->setLogLevel(0);
  model.setIntegerTolerance(kSolverTolerance);
  model.setCutoffIncrement(kSolverTolerance);
  model.setAllowableFractionGap(limits.gap);
  model.setUseElapsedTime(true);
  if (limits.seconds < kInfinity) model.setMaximumSeconds(limits.seconds);
  if (limits.cutoff < kInfinity) model.setCutoff(limits.cutoff);
  model.branchAndBound();

  MilpResult result;
  result.finished = model.status() == 0;
  result.failed = model.isAbandoned();
  if (model.bestSolution() != nullptr) {
    result.values.assign(model.bestSolution(), model.bestSolution() + milp.variables.size());
    result.bound = std::min(model.getBestPossibleObjValue(), model.getObjValue() * (1 - limits.gap));
  } else {
    result.bound = result.finished ? limits.cutoff : std::min(limits.cutoff, model.getBestPossibleObjValue());
  }
  if (model.isAbandoned() || (!result.finished && result.bound > 1e40)) result.bound = 0;
  result.bound = std::max(0.0, result.bound - kBoundSlack);
  return result;
}

std::vector<Interval> relaxed_ranges(const Milp& milp, std::span<const Sum> sums) {
  OsiClpSolverInterface solver;
  load(milp, solver);
  solver.setHintParam(OsiDoDualInResolve, false, OsiHintTry);
  std::vector<Interval> ranges;
  for (const Sum& sum : sums) {
    const auto least = [&](double sign) {
      std::vector<double> costs(milp.variables.size());
      for (const auto& [variable, factor] : sum.terms) costs[variable] += sign * factor;
      solver.setObjective(costs.data());
      solver.resolve();
      if (!solver.isProvenOptimal()) return -kInfinity;
      return sign * sum.constant + solver.getObjValue() - kRangeSlack * (1 + std::abs(solver.getObjValue()));
    };
    const Interval plain = milp.range(sum);
    ranges.push_back({std::max(plain.low, least(1)), std::min(plain.high, -least(-1))});
  }
  return ranges;
}

}  // namespace elsewise
