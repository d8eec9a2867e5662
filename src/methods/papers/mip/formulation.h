#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "methods/bounds/ties.h"
#include "methods/papers/mip/domain_rows.h"
#include "methods/papers/mip/lof_rows.h"
#include "methods/papers/mip/tree_rows.h"
#include "methods/shared/piecewise_linear.h"

namespace elsewise {

/// A Problem as a Milp: equation 2 of Tsiourvas et al., or with add_lof() equation 3. What is convex but not linear
/// enters through tangents, so the Milp is a relaxation that refine() tightens.
class Formulation {
 public:
  /// With an `answer`, only points that are no farther are covered. The margin starts at 0, less rounding.
  Formulation(Problem& problem, PiecewiseLinear model, const Point* answer);
  Formulation(const Formulation&) = delete;
  Formulation& operator=(const Formulation&) = delete;

  void add_lof(std::span<const std::uint32_t> candidates) { lof_.emplace(problem_, rows_, candidates, milp_); }
  /// A margin above 0 also keeps numbers clear of trees' cuts.
  void require_margin(double margin);
  /// Adds the tangents that a solution breaks; those of the objective, if it falls short by `share`. Forbids its
  /// leaves, if they are rejected. False if there was nothing to add.
  bool refine(std::span<const double> values, double share);
  bool break_ties(std::span<const double> values) { return lof_ && lof_->break_ties(values); }
  /// Keeps the objective at most `value`, and minimises the 1-norm instead.
  void minimise_tie(double value);

  [[nodiscard]] const Domain& domain() const { return domain_; }
  [[nodiscard]] const Milp& milp() const { return milp_; }
  [[nodiscard]] Point point(std::span<const double> values) const;

 private:
  void add_scores(const AttachedNetwork& network);
  void add_scores(const AttachedTrees& trees);
  void add_margin_row(std::span<const double> weights, double offset);
  /// Whether the leaves of a solution are known to be rejected.
  bool has_rejected_leaves(std::span<const double> values);

  Problem& problem_;
  Ties ties_;
  Domain domain_;
  Milp milp_;
  DomainRows rows_;
  std::vector<Sum> scores_;
  Sum margin_;
  Sum strict_;
  std::optional<TreeRows> trees_;
  std::optional<LofRows> lof_;
};

}  // namespace elsewise
