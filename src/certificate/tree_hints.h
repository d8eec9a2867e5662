// Charges and prices for a certificate's bounds on a sum of trees.
//
// They are the multipliers of a TreeBound that excludes nothing while it sweeps, since a checker must see why each cell
// goes. What the last multipliers exclude is dropped afterwards, in one node.
// Guarantee: the checker's value for a Bound that closes is below 0, and so is its value along each dropped range.
#pragma once

#include <optional>
#include <vector>

#include "certificate/models.h"
#include "certificate/proof_text.h"
#include "methods/shared/cells.h"

namespace elsewise::certificate {

/// A test of the trees that a box does not decide: a threshold of a number, or the levels that go one way.
struct Test {
  std::size_t feature;
  double threshold = 0;
  Side levels{};
};

class TreeHints {
 public:
  TreeHints(const Trees& trees, const Space& space, const Scope& scope);

  /// Nothing unless it closes the box or drops enough to be worth its size.
  std::optional<Bound> bound(const Box& box, Margin& margin, const LinearForm& form);
  /// An upper bound on the form: each tree is at its best leaf in reach, with no charges.
  double most(const Box& box, Margin& margin, const LinearForm& form);
  /// The point that the last bound favoured.
  [[nodiscard]] const Point& favourite() const { return favourite_; }
  /// A test that the box leaves open, on the witness's path through some tree. Trees in which the favourite reaches
  /// another leaf are tried first.
  std::optional<Test> open_test(const Box& box, const Margin& margin, const Point& witness);

 private:
  /// Prices the cells of the box, as the shifted margin sees them.
  void enter(const Box& box, const Margin& margin);
  void price(const Box& box, std::size_t feature, const Point& nearest, Outlay least);
  TreeBound start(const Margin& margin, const LinearForm& form) const;
  /// The values of a run in one cell. It is empty if its low is above its high.
  Range within(std::size_t feature, int cell, Range run);
  /// Visits each cell in which the feature's side has values, with those values.
  template <class Visit>
  void for_each_cell(const Box& box, std::size_t feature, const Visit& visit);
  [[nodiscard]] int cell_of(std::size_t feature, double value) const;
  [[nodiscard]] std::size_t open_cells() const;
  /// The values of the box in the cells that are excluded.
  std::vector<Drop> closed_drops(const Box& box, const Margin& margin);
  [[nodiscard]] std::vector<Charge> charges_of(const TreeBound& bound, double unit) const;
  [[nodiscard]] std::optional<Test> open_test_below(int at, const Point& witness, const Box& box) const;

  const Trees& trees_;
  const Scope& scope_;
  Cells cells_;
  /// Of each number's cells, laid out like the positions. Found on first use.
  std::vector<std::optional<Range>> ends_;
  Positions positions_;
  double budget_ = 0;
  Point favourite_;
};

}  // namespace elsewise::certificate
