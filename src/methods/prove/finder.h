#pragma once

#include <cstddef>
#include <optional>

#include "methods/local/slice_search.h"
#include "methods/local/stepwise.h"

namespace elsewise {

/// Makes answers out of the points that a proof comes across. Boxes close in on the boundary from the rejected side and
/// never land on it, so without this the incumbent would not improve.
class Finder {
 public:
  Finder(Problem& problem, Incumbent& best);

  /// For a point that the model accepts or nearly does, though it may break a rule. `node` counts the boxes so far.
  void try_witness(Point point, std::size_t node);
  /// For a rejected point that may lie just before a jump: tries it with its changes longer by `share`.
  void try_beyond(const Point& point, double share);
  /// Whether it is time for another guess. They cost more than a box, so they come ever more rarely.
  [[nodiscard]] bool wants_guess(std::size_t node) const { return stepwise_ && is_due(node); }
  void try_guess(Point point, std::size_t node);
  /// While there is no answer, samples the whole Domain now and then. A proof that works outwards reaches the far parts
  /// last.
  void look_far(std::size_t node);
  /// Without searching, it only steps from a witness to an answer beside it.
  void set_searching(bool is_searching) { is_searching_ = is_searching; }
  /// Looks closely around the incumbent.
  void finish();

 private:
  [[nodiscard]] bool is_due(std::size_t node) const { return is_searching_ && node >= next_search_; }
  void step_over_boundary(Point point, std::size_t node);
  void enter_cell(Point point);

  Problem& problem_;
  const Domain& domain_;
  Incumbent& best_;
  Cells cells_;
  // One of these, by whether the model has steps.
  std::optional<Stepwise> stepwise_;
  std::optional<SliceSearch> slices_;
  std::size_t next_search_ = 0;
  std::size_t next_sample_;
  bool is_searching_ = true;
  Random random_;
};

}  // namespace elsewise
