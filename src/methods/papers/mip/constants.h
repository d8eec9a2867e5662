#pragma once

#include <cstddef>

namespace elsewise {

/// These decide how soon the gap closes. Any value gives true bounds.
struct MipTuning {
  /// Each round solves the program again with more tangents. Far fewer close any sound one.
  int most_rounds = 60;
  /// With more possible neighbours, CBC does not get past its first nodes.
  std::size_t most_neighbors = 2000;
  /// While the program has no more terms than this, two linear programs tighten each unit's bounds. Beyond it they
  /// cost more than they save.
  std::size_t terms_for_tightening = 12'000;
  /// The first tangents of a square fall from its longest length by this ratio, which leaves at most 4% between two.
  double tangent_ratio = 1.5;
  /// These reach down to a seventeenth of that length. Later rounds add others where a solution lies.
  int first_tangents = 8;
  /// Shares of the gap. CBC and the tangents each get half. Solutions are sought below the best by `cutoff_share`, and
  /// the gap counts as closed at `closing_share`, which leaves the rest for rounding the answer's digits.
  double solver_share = 0.5;
  double cutoff_share = 0.8;
  double closing_share = 0.9;
  /// A solution that fails the gate makes the next ask for this many times the margin, up to `most_margins` times what
  /// the gate needs. Beyond that, the margin is not what is wrong.
  double margin_growth = 10;
  double most_margins = 100;
};
inline constexpr MipTuning kMip;

/// What counts as the solver's noise. These follow from its tolerance, in numeric/cbc.cpp.
struct MipSlack {
  /// A margin that is missed by less needs no further tangent.
  double margin = 1e-7;
  /// A smaller move, in ranges of the data, is no change.
  double least_move = 1e-9;
  /// The same for the objective, and for each square in it.
  double objective = 1e-9;
  /// A unit that cannot exceed this is dead.
  double least_activation = 1e-11;
  /// Distances that differ by less may be equal but for rounding.
  double distance = 1e-8;
  /// The lead that break_ties asks of a neighbour, well above the solver's tolerance.
  double tie_gap = 1e-6;
};
inline constexpr MipSlack kMipSlack;

}  // namespace elsewise
