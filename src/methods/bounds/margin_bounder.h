// Bounds a model's margins over a box, from the Bounders of its parts.
//
// Every accepted point meets some conditions, each of the form  weights . scores + offset >= 0  in the parts' scores.
// Behind a linear Head, these are the margins. Behind one with units, each margin is replaced by a line above it over
// the scores' ranges, and each score must also be past the least value with which the others could still make it.
//
// For one condition, the lines of the parts that give lines add up to one line. Trees take that line into their own
// bound, so that both spend one budget of distance. The line plus the trees' highest leaves is then a cut: a half-space
// that holds every answer. A line's slope along a derived number is passed on to its parents, by the formula's strip.
//
// A set of classes is a disjunction, so a box is first split into copies, one for each of the Target's ways. Each copy
// need keep only the points that take its way, and those meet that way's conditions.
// Guarantee: no accepted point of the box within the radius is removed from it, or is nearer than its bound.
#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "methods/bounds/bounder.h"
#include "methods/bounds/cut_finder.h"
#include "methods/bounds/ties.h"
#include "methods/boxes/box_expressions.h"
#include "problem/problem.h"

namespace elsewise {

class MarginBounder {
 public:
  enum class Verdict { open, excluded, too_costly };
  /// Where its own start among a box's memos and scores, which several models share.
  struct Places {
    std::size_t part = 0;
    std::size_t score = 0;
  };

  /// The model must have bounds. One that alone would take more than `most_work` is not tried.
  MarginBounder(Problem& problem, const BoxLimits& limits, std::size_t most_work, Places places);

  /// Whether some part gives lines. Only then are there cuts, and boxes must be slices.
  [[nodiscard]] bool has_lines() const { return has_lines_; }
  [[nodiscard]] bool gains_from_stages() const;

  /// Null unless concavity cuts suit the model, and the box has one way.
  CutFinder* cut_finder(const Box& box);

  /// Narrows the box, and may raise its bound.
  Verdict bound(Box& box, double radius, Effort effort);
  /// Those of the last bound. Each is at least 0 at every answer.
  [[nodiscard]] std::span<const LinearBound> cuts() const { return cuts_; }
  /// Whether, going by its ancestors, a line over the box would be too loose to exclude any of it.
  bool is_too_wide(const Box& box);

  /// A split that tightens the bounds; otherwise as for a Bounder.
  std::optional<Box> split(Box& box, const Point& witness, bool is_tight);
  bool guess(Point& point) { return joint_ != nullptr && joint_->bounder->guess(point); }
  [[nodiscard]] std::size_t work() const;
  void count_memos() {
    for (const Member& member : members_) member.bounder->count_memos();
  }

 private:
  struct Member {
    std::unique_ptr<Bounder> bounder;
    std::size_t first;  ///< Its scores among the Head's.
    std::size_t count;
  };

  [[nodiscard]] Box::Ways ways_of(const Box& box) const;
  /// Makes margins_, forms_ and directions_ those of a way.
  void take_way(std::size_t way);
  std::optional<Box> split_ways(Box& box) const;
  /// At least weights . outputs in the box, from each part alone.
  double most_of(Box& box, std::span<const double> weights);
  /// The most that a form can be in the box; negative if it excludes the box, and nothing if that costs too much.
  std::optional<double> bound_condition(Box& box, std::size_t condition, const LinearForm& form);
  /// Its own part of the box's. Empty for a linear Head.
  std::span<Range> scores_of(Box& box) const;
  /// Takes the derived numbers out of sum_.
  void substitute_derived(const Box& box);
  /// The ranges of the scores, and the conditions on them.
  Verdict bound_scores(Box& box);
  /// Cuts from the scores' ranges the ends with which no point is accepted. False if nothing is left.
  bool shave(std::span<Range> scores) const;
  /// Bounds the margins against the heaviest rivals. To leave one out only weakens the bound.
  Verdict bound_rivals(Box& box);
  /// Moves a share of the box's weights to the rivals that lead at a point.
  void weigh_rivals(Box& box, const Point& point, double step);
  [[nodiscard]] bool may_accept(std::span<const Range> scores) const;
  void note_looseness(Box& box, const LinearForm& form, const LinearBound& cut);
  /// At the centre. The last one is remembered.
  double centre_margin(const Box& box);
  std::optional<Box> split_lines(Box& box) const;

  Problem& problem_;
  const BoxLimits& limits_;
  const Head& head_;
  Places places_;
  Cells cells_;
  std::optional<BoxExpressions> expressions_;  ///< If there are lines and derived numbers.
  std::vector<Member> members_;
  const Member* joint_ = nullptr;  ///< The one that takes the others' lines into its own bound, if any does.
  bool has_lines_ = false;
  Ties ties_;
  std::size_t way_ = 0;
  std::vector<LinearForm> margins_;  ///< Of the model's outputs.
  std::vector<LinearForm> forms_;    ///< The same of the scores, or lines above them.
  std::vector<int> directions_;      ///< By score, as Head::directions, for all margins together.
  bool weighs_rivals_ = false;
  std::deque<CutFinder> cut_finders_;  ///< By way, or empty.

  // Of the box at hand.
  std::vector<LinearBound> cuts_;
  LinearBound sum_;
  LinearBound line_;
  std::vector<double> looseness_;
  std::vector<double> strip_looseness_;  ///< By derived number: what its strip added to the last line.
  double line_looseness_ = 0;            ///< Of the tightest margin: the sum of that.
  double joint_looseness_ = 0;           ///< And how far the joint part's share of it ranges.
  Point centre_;
  double centre_margin_ = 0;
};

}  // namespace elsewise
