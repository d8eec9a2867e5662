// Weights and prices for a certificate's bounds from linear terms: links, phases and the lines of networks.
//
// Problem: find the point of a box, within the budget and the cap, at which the least margin's line is highest while
// the other lines are at least 0. Without a margin, find the nearest such point.
// Method: a linear program in the fractions of the rays. Its multipliers are the weights and the prices.
// Guarantee: a Bound is judged by its own value, as the checker finds it or higher, so a poor solve costs only nodes.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "certificate/proof_text.h"
#include "certificate/rays.h"
#include "numeric/dual_simplex.h"

namespace elsewise::certificate {

class LinearHints {
 public:
  /// It starts with the links.
  LinearHints(const Rays& rays, const Box& box);

  void add(Term term, Line line) { rows_.push_back({std::move(term), std::move(line)}); }
  /// What each link excludes by itself.
  [[nodiscard]] std::vector<Bound> bounds_by_links() const;
  /// The best Bound from the lines so far. It may neither close nor drop.
  Bound solve();
  /// Of that solve: the fractions of the rays at its witness, and the Bound's value.
  [[nodiscard]] std::span<const double> witness() const { return witness_; }
  [[nodiscard]] double value() const { return value_; }

 private:
  struct Row {
    Term term;
    Line line;
  };
  /// A weighted sum of the lines, with the prices.
  struct Lagrangian {
    Line line;
    double price = 0;
    double change_price = 0;
  };

  [[nodiscard]] Program program(bool has_margin) const;
  /// What a fraction of a ray adds to the Lagrangian, and the fraction at which that is most.
  [[nodiscard]] double gain(const Lagrangian& sum, std::size_t ray, double fraction) const;
  [[nodiscard]] double best_fraction(const Lagrangian& sum, std::size_t ray) const;
  /// Also gives each feature's best gain.
  double value_of(const Lagrangian& sum, std::vector<double>& by_feature) const;
  /// Under the 2-norm the program's costs are only near the true ones, and so is its price.
  void mend_price(Lagrangian& sum) const;
  /// The fractions of a ray whose gain is at least `needed`. It is empty if its low is above its high.
  [[nodiscard]] Range kept_fractions(const Lagrangian& sum, std::size_t ray, double needed) const;
  /// Fills in the Bound's prices, and whether it closes the box or what it drops. Returns its value.
  double judge(const Lagrangian& sum, Bound& bound) const;

  const Rays& rays_;
  const Box& box_;
  std::size_t pieces_;  ///< Variables for each ray.
  std::vector<Row> rows_;
  std::vector<double> witness_;
  double value_ = 0;
};

}  // namespace elsewise::certificate
