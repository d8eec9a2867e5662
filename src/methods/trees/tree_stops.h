#pragma once

#include <cstddef>
#include <vector>

#include "methods/local/stops.h"
#include "methods/shared/cells.h"

namespace elsewise {

/// A stop in each cell. One walk down each tree, with a look down every branch that it passes, scores them all.
class TreeStops final : public Stops {
 public:
  TreeStops(Problem& problem, const Cells& cells);

  double scan(const Point& point, double spare) override;

 private:
  struct Span {
    int first;
    int last;
  };

  void walk(int at);
  /// Notes what the leaves below a node give the cells of `span`, with the other features as they are.
  void branch_off(int at, int feature, Span span);
  void note(int feature, Span span, int leaf);

  const Trees& trees_;
  Point point_;
  std::vector<Span> open_;  ///< By feature: the cells that follow the walk so far. None, once a category was tried.
  std::vector<std::size_t> first_cell_;
  std::vector<double> rises_;  ///< By cell and score: the change from the cell before.
  std::vector<double> scores_;
  std::vector<double> moved_;
  int own_leaf_ = 0;
};

}  // namespace elsewise
