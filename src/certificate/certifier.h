// The search for a certificate's proof.
//
// Problem: split a box until each piece is closed by a bound that a checker can recompute.
// Method: depth first, since the radius is known, so the nodes come in preorder. A box is bounded by the margins that
// have rejected one of its witnesses, and is split on whatever keeps its witness from being valid.
// Guarantee: the proof is whole when it ends. Where a box holds a valid point, or time or room runs out, the radius
// falls until the box is far. So the bound may be weaker than was asked, but it is never left unproved.
#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <vector>

#include "certificate/linear_hints.h"
#include "certificate/network_hints.h"
#include "certificate/tree_hints.h"

namespace elsewise::certificate {

/// Whether a certificate has run out of time or room.
bool is_spent(const ProofText& text, const StopToken& stop);

class Certifier {
 public:
  struct Task {
    std::span<const CheckedModel> models;
    Problem* problem;  ///< For overshoots. Null for the proof of an answer, which has only the first box's margins.
    double gap;        ///< The radius falls to this share below a valid point.
    StopToken stop;
  };

  Certifier(Scope& scope, Task task, ProofText& text);

  void prove(Box box);

 private:
  enum class Progress { closed, narrowed, none };

  /// Writes a node for the box, or gives it a margin. True if that closes it.
  bool step(Box& box);
  [[nodiscard]] const Form& form_of(const Box& box, const Margin& margin) const;
  /// The margin that is least at a point, if it is below 0 there.
  [[nodiscard]] std::optional<Margin> rejecting(const Box& box, const Point& point, bool with_shifts) const;

  Progress write(Box& box, const Bound& bound);
  /// The share of its side that each drop removes, added up. A level counts as 1, and so does the row's own value under
  /// a cap.
  [[nodiscard]] double share_of(const Box& box, std::span<const Drop> drops) const;
  Progress bound_links(Box& box);
  Progress bound_trees(Box& box);
  /// Leaves its witness in the box's aim.
  Progress bound_lines(Box& box);
  /// Of a margin with a network. The model's NetworkHints then describe this line.
  Line upper_line(const Box& box, Margin& margin, const Rays& rays, std::span<const double> aim);

  void branch(Box& box, const Point& witness);
  // Each of these is false if it has no cause to split.
  bool split_model(Box& box, const Margin& margin, const Point& witness);
  /// The bound on trees ignores links and overshoots. If only those rule out the point that it favours, the box is
  /// split to be rid of that point.
  bool split_for_favourite(Box& box, const Point& favourite);
  bool split_network(Box& box, Margin margin, const Point& witness);
  /// For a witness that is clearly rejected though the lines are tight, as after a solve that was badly scaled.
  bool split_longest(Box& box, const Margin& margin, const Point& witness);
  /// For a witness that is off a grid, breaks the cap, or is farther than the lines took it for.
  bool split_rules(Box& box, const Point& witness);
  /// For a witness that is accepted, but not its overshoot box.
  bool find_shift(Box& box, const Point& witness);
  /// Splits off values to which the wanted shift does not apply. Once it applies to all, its margin joins the box's.
  bool split_for_shift(Box& box);
  /// The box keeps the values up to the threshold, or the levels. The rest is opened.
  void split(Box& box, const Test& test);
  bool halve(Box& box, std::size_t feature);

  Scope& scope_;
  Task task_;
  ProofText& text_;
  // By model.
  std::deque<std::optional<TreeHints>> trees_;
  std::deque<std::optional<NetworkHints>> networks_;
  std::vector<Box> open_;
  std::optional<Rays> rays_;  ///< Of the last linear bound.
};

}  // namespace elsewise::certificate
