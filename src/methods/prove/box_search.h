// One branch and bound over boxes, for any Bounders and Constraints, within one radius.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "methods/bounds/panel_bounder.h"
#include "methods/boxes/box_geometry.h"
#include "methods/constraints/constraint.h"
#include "methods/prove/branch_and_bound.h"
#include "methods/prove/finder.h"
#include "methods/prove/open_boxes.h"
#include "methods/prove/overshoot_bounder.h"

namespace elsewise {

/// How the visit of one box ended.
enum class NodeResult {
  excluded,   ///< It holds no answer within the radius, or none but in the parts that were peeled off.
  split,      ///< Its parts are open in its place.
  undecided,  ///< It can be neither excluded nor split, so its bound is as far as the proof reaches.
};

class BoxSearch {
 public:
  struct Stage {
    double radius = kInfinity;  ///< Answers are sought within this, and within the incumbent's distance less the gap.
    Effort effort = Effort::plain;
  };

  BoxSearch(Problem& problem, Incumbent& best, const ProofLimits& limits);

  /// What the whole proof must clear. It aims a little inside the gap, so that rounding an answer does not undo it.
  static double final_radius(const Incumbent& best, double gap) { return best.distance().value * (1 - 0.98 * gap); }

  /// Starts a stage with no open box.
  void begin(const Stage& stage);
  [[nodiscard]] Box whole() const { return limits_.whole(); }
  OpenBoxes& open() { return open_; }
  /// Visits the open box that comes next. `node` counts the boxes of the whole proof so far.
  void visit_next(std::size_t node);
  /// No answer in the boxes that it was given is nearer.
  [[nodiscard]] double proved() const { return open_.least_bound(std::min({undecided_, cut_short_, radius()})); }
  [[nodiscard]] bool has_undecided() const { return undecided_ < final_radius(best_, gap_); }

  /// In this stage, other than into slices.
  [[nodiscard]] std::size_t splits() const { return splits_; }
  /// In the Bounders' steps.
  [[nodiscard]] std::size_t work() const { return margins_.work() + (overshoot_ ? overshoot_->work() : 0); }
  PanelBounder& margins() { return margins_; }
  Finder& finder() { return finder_; }

 private:
  [[nodiscard]] double radius() const { return std::min(stage_.radius, final_radius(best_, gap_)); }
  /// By the Constraints and the radius. False if nothing is left.
  bool narrow(Box& box);
  void push(Box box);
  NodeResult push_parts(Box& box, Box other);
  NodeResult push_parts(std::vector<Box> parts);

  /// Says why the box at hand is closed, if not by its margin.
  void note(ClosedBox::Reason reason) {
    if (claim_) claim_->reason = reason;
  }

  NodeResult visit(Box& box);
  /// By a concavity cut. Nothing if there is none, or if lines and the rules should take over.
  std::optional<NodeResult> peel(Box& box);
  /// Whether some Constraint holds nowhere in the box.
  bool breaks_throughout(const Box& box);
  /// By the Constraints alone. Nothing unless one excludes the box, or may exclude its parts while no line could.
  std::optional<NodeResult> screen(Box& box);
  /// Fills broken_ and refutation_ for witness_, and tries to make an answer of it if all that has a repair. True if it
  /// tried.
  bool try_witness(const Box& box, bool is_tight);
  /// Nothing if the box stays open. Then witness_ is its nearest point that the bounds allow.
  std::optional<NodeResult> bound(Box& box);
  /// Sets witness_ to the nearest point of the box that the margins' cuts and the rules' allow. False if there is none.
  bool project(Box& box);
  void take_nearest(const Box& box);
  NodeResult decide_point(const Box& box);
  /// Sees what keeps witness_ from being an answer, and splits on that.
  NodeResult examine(Box& box);
  NodeResult split(Box& box, bool is_tight);
  /// Halves the side whose cost at witness_ the projection underrated most, if that matters.
  std::optional<Box> split_on_cost(Box& box, bool is_tight);
  /// Whether the margin may fall back at a step just before it reaches 0, which splits on the grids would show.
  [[nodiscard]] bool may_end_at_step(const Box& box) const;
  [[nodiscard]] bool is_nearest_misleading(const Box& box) const;
  [[nodiscard]] bool is_unsettled(const Box& box) const;
  [[nodiscard]] double size_of(const Box& box) const;

  Problem& problem_;
  const Domain& domain_;
  Incumbent& best_;
  double gap_;
  ClosedBoxObserver on_closed_;
  BoxLimits limits_;
  BoxGeometry geometry_;
  std::optional<BoxExpressions> expressions_;  ///< If the Domain has any.
  PanelBounder margins_;
  Constraints constraints_;
  std::optional<OvershootBounder> overshoot_;
  Finder finder_;

  Stage stage_;
  OpenBoxes open_;
  double undecided_ = kInfinity;  ///< The least bound of such a box.
  double cut_short_ = kInfinity;  ///< The same for boxes whose visit ran out of time.
  std::size_t nodes_ = 0;
  std::size_t splits_ = 0;
  std::optional<ClosedBox> claim_;  ///< For the observer, if the box at hand is closed.
  std::vector<LinearBound> cuts_;
  std::vector<LinearBound> overshoot_cuts_;
  Point witness_;
  std::vector<Constraint*> broken_;  ///< By it.
  std::optional<Shift> refutation_;  ///< Of its overshoot.
};

}  // namespace elsewise
