#include "methods/mip/formulation.h"

#include <algorithm>

#include "methods/mip/network_rows.h"
#include "numeric/program.h"

namespace elsewise {
namespace {

/// A margin that is missed by less is the solver's noise.
constexpr double kMarginNoise = 1e-7;

}  // namespace

Formulation::Formulation(Problem& problem, const Point* answer)
    : problem_(problem),
      domain_(problem.domain().within(answer != nullptr ? problem.domain().distance(*answer).value : kInfinity)),
      rows_(domain_, problem.goal().space, milp_),
      margin_(milp_.add_variable("margin", {0, 0})) {
  if (answer != nullptr) rows_.stay_within(*answer);
  scores_ = add_network(problem.goal().model.network(), problem.goal().space, rows_, milp_);
  for (const auto& piece : problem.goal().target.linear_margins(scores_.size())) {
    add_margin_row(piece.weights, piece.offset);
  }
}

void Formulation::add_margin_row(std::span<const double> weights, double offset) {
  Sum sum = offset;
  for (std::size_t o = 0; o < scores_.size(); ++o) sum.add(scores_[o], weights[o]);
  milp_.at_least(sum, margin_);
}

bool Formulation::refine(std::span<const double> values, double share) {
  std::vector<double> scores(scores_.size());
  std::ranges::transform(scores_, scores.begin(), [&](const Sum& score) { return score.at(values); });
  std::vector<double> weights(scores.size());
  const Target& target = problem_.goal().target;
  const double margin = target.margin(scores, weights);
  bool added = !target.is_linear(scores.size()) && margin < margin_.at(values) - kMarginNoise;
  if (added) add_margin_row(weights, margin - dot(weights, scores));
  if (lof_ && lof_->add_tangents(values)) added = true;
  return rows_.add_tangents(values, share) || added;
}

void Formulation::minimise_tie(double value) {
  milp_.at_least(value, milp_.objective);
  milp_.objective = rows_.total();
}

}  // namespace elsewise
