#pragma once

#include <span>
#include <vector>

#include "numeric/milp.h"
#include "space/domain/domain.h"
#include "space/features/space.h"

namespace elsewise {

/// A Domain and its distance as variables and rows of a Milp.
class DomainRows {
 public:
  DomainRows(const Domain& domain, const Space& space, Milp& milp);

  [[nodiscard]] const Domain& domain() const { return domain_; }
  /// A number's move from the row's own value, in ranges of the data.
  [[nodiscard]] const Sum& move(std::size_t number) const { return moves_[number]; }
  /// The move that reaches `value`. On a grid it counts steps, which far from zero the doubles' difference does not.
  [[nodiscard]] double move_to(std::size_t number, double value) const;
  [[nodiscard]] const Sum& rise(std::size_t number) const { return rises_[number]; }
  /// 1 if the category has the level.
  [[nodiscard]] const Sum& level(std::size_t category, int level) const { return levels_[category][level]; }
  /// The distance, if it is in the 1-norm.
  [[nodiscard]] const Sum& total() const { return total_; }

  [[nodiscard]] Point point(std::span<const double> values) const;
  /// Allows only points that are no farther than `answer`.
  void stay_within(const Point& answer);
  /// For the 2-norm, the objective is a sum of squares, each held up by tangents. This adds those at a solution where
  /// together they fall short by more than `share`. False if they do not.
  bool add_tangents(std::span<const double> values, double share);

 private:
  void add_number(std::size_t i);
  void add_grid(std::size_t i);
  void add_values(std::size_t i);
  void add_category(std::size_t c);
  void add_caps();
  void add_objective();
  void add_tangent(std::size_t i, double length);
  void add_tangents_around(std::size_t i, double length);

  const Domain& domain_;
  const Space& space_;
  Milp& milp_;
  std::vector<Sum> rises_;
  std::vector<Sum> falls_;
  std::vector<Sum> moves_;
  std::vector<Sum> lengths_;  ///< Of each feature's change.
  std::vector<Sum> squares_;  ///< Of each number's length.
  std::vector<Sum> changed_;  ///< By feature; empty without caps.
  std::vector<std::vector<Sum>> levels_;
  Sum total_;
};

}  // namespace elsewise
