// Where one model may accept a row that has one number moved, for every number of the row.
//
// Assumes a model without slopes, whose cells one scan of single moves scores, or a lone ReLU network, whose scores an
// ExactLine gives in double precision. The number must be no parent of a derived one.
// Guarantee: between the ends that the number and its overshoot can reach, the model rejects each value that is in no
// open stretch.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "methods/bounds/ties.h"
#include "model/network/exact_line.h"

namespace elsewise {

class LineBounder {
 public:
  /// Ranges of one number, whatever its grid. A stretch is *open* if the model may accept there. The open ones do not
  /// overlap, and are in rising order.
  using Stretches = std::vector<Range>;

  static bool suits(const Problem& problem);
  LineBounder(Problem& problem, const Ties& ties);

  /// Starts on a number, and gives its open stretches. Nothing if that would cost too much.
  std::optional<Stretches> enter(std::size_t number);
  /// For a value of an open stretch: one close to it that the gate is likely to pass. `sign` points away from the row.
  [[nodiscard]] double safe_value(double value, double sign) const;

 private:
  void scan_cells();
  [[nodiscard]] Stretches open_cells() const;
  /// Of the traced line: where each linear margin of some way is at least `least`.
  [[nodiscard]] Stretches pieces_above(double least) const;

  Problem& problem_;
  const Target& target_;
  std::size_t number_ = 0;
  std::optional<ExactLine> line_;  ///< For a network.
  // For trees.
  Moves cells_;  ///< A value in each.
  std::vector<double> scores_;
  double floor_;  ///< The margin is at least this wherever the model may accept.
};

}  // namespace elsewise
