#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "elsewise/answer.h"
#include "elsewise/options.h"
#include "model/model.h"

namespace elsewise {

/// The wanted outcome. It turns scores into margins, in the scores' units, that must all be positive: one against each
/// other class, or with a threshold one against all of them together, or one for each end of an interval.
///
/// A set of classes can be reached in several *ways*, one for each of its classes that may have the highest score
/// among them. The margins of one way are enough.
class Target {
 public:
  /// At most or at least weights . scores, over some points.
  using Extreme = std::function<double(std::span<const double> weights)>;

  /// A class. `kind` is logits or probabilities.
  Target(Scores kind, std::size_t outputs, std::size_t wanted, std::optional<double> threshold)
      : Target(kind, outputs, std::vector{wanted}, threshold) {}
  /// Any of some classes, in rising order. A threshold is for the sum of their probabilities.
  Target(Scores kind, std::size_t outputs, std::vector<std::size_t> wanted, std::optional<double> threshold);
  /// An interval of a single output's value, or of its probability. An end may be infinite.
  Target(Scores kind, Range interval);

  /// The class or the interval, as the user writes it, or "A or B".
  [[nodiscard]] const std::string& name() const { return name_; }
  /// What counts as accepted, in words.
  [[nodiscard]] const std::string& criterion() const { return criterion_; }
  void set_words(std::string name, std::string criterion);

  /// Accepts a tie with each class from `first_rival` on; a class of a set wins only against those after it. Unless a
  /// model's own `predict` confirms such an answer, the scores must be equal but for the rounding of doubles.
  void win_ties(std::size_t first_rival, bool is_confirmed);
  /// For a threshold that is one less the other class's cut-off.
  void mirror(double cut_off) { stated_cut_ = cut_off; }
  /// From now on the scores are followed by the place of the predicted class. With `obeys_it`, that class is the
  /// verdict, and the scores only say how near another one is.
  void expect_class(bool obeys_it);

  /// From now on the only score is what the model has before these monotone steps. Each margin becomes the distance
  /// from the score at which it changes sign.
  void move_back_through(Steps steps);

  [[nodiscard]] bool is_set() const { return wanted_.size() > 1; }
  [[nodiscard]] std::size_t ways() const { return ways_; }
  /// The margin is the best way's least if is_linear(), and otherwise at most that.
  [[nodiscard]] std::span<const LinearForm> linear_margins(std::size_t way = 0) const {
    return std::span(margins_).subspan(way * (margins_.size() / ways_), margins_.size() / ways_);
  }
  /// The same where scores within `tie` count as equal: each margin of a class is raised by that if the tie is won, and
  /// otherwise lowered.
  [[nodiscard]] std::vector<LinearForm> margins_with_ties(std::size_t way, double tie) const;
  [[nodiscard]] bool is_linear() const { return is_linear_; }
  [[nodiscard]] Scores kind() const { return kind_; }
  [[nodiscard]] std::span<const std::size_t> wanted() const { return wanted_; }
  /// Unless is_linear(): a form that is at least the margin at those of some points that take one way. It is tightest
  /// near the scores `at`.
  [[nodiscard]] LinearForm line_above(std::size_t way, std::span<const double> at, const Extreme& most) const;
  /// At most the margin at some points.
  [[nodiscard]] double least_over(const Extreme& least) const;
  /// If `weights` is not empty, it gets the margin's slope along each score.
  [[nodiscard]] double margin(std::span<const double> scores, std::span<double> weights = {}) const;
  /// A margin of 0 is a lost tie between classes, but an interval includes its ends.
  [[nodiscard]] bool accepts(double margin) const { return is_interval_ ? margin >= 0 : margin > 0; }
  /// Whether a margin is accepted with nothing to spare: on an interval's end, or in a tie that is won.
  [[nodiscard]] bool is_on_end(double margin) const { return margin >= end_.low && margin <= end_.high; }
  [[nodiscard]] bool has_end() const { return end_.low <= end_.high; }
  [[nodiscard]] bool obeys_class() const { return obeys_class_; }
  [[nodiscard]] bool is_interval() const { return is_interval_; }
  /// The threshold or the cut-off as it was given, or else 0.
  [[nodiscard]] double stated_cut() const { return stated_cut_; }
  /// Whether the wanted class is the first of two, and the only score is that of the second.
  [[nodiscard]] bool is_of_complement() const { return wanted_.front() == 0 && margins_.front().weights.size() == 1; }
  /// Whether the margin is the wanted class's probability, less a rival's or a threshold.
  [[nodiscard]] bool compares_probabilities() const {
    return kind_ == Scores::probabilities && !is_interval_ && last_steps_.empty();
  }
  /// The wanted class's log odds if the scores are logits, and otherwise the margin. `weights` gets its slopes.
  [[nodiscard]] double lead(std::span<const double> scores, std::span<double> weights) const;
  /// The weights of the scores that give the one in which reasons are measured, for a row that has these scores. More
  /// is better. Of several classes, it is the wanted ones less the best other one. Logits do not add up, so a set of
  /// them has no weights, and takes log_odds().
  [[nodiscard]] std::vector<double> weights_of_reasons(std::span<const double> scores) const;
  /// The log of the wanted classes' odds against all others together.
  [[nodiscard]] double log_odds(std::span<const double> scores, std::span<double> weights) const;
  /// As Explanation::accepted.
  [[nodiscard]] std::optional<Range> accepted_outcomes() const { return accepted_; }
  /// Whether a margin is accepted in any runtime, given the model's rounding error.
  [[nodiscard]] bool clearly_accepts(double margin, double rounding_error) const {
    return margin >= safe_margin(rounding_error) || is_on_end(margin);
  }
  /// The wanted class's probability, or the value.
  [[nodiscard]] double outcome(std::span<const double> scores) const;
  /// The margin that survives float32 in another runtime, given the model's rounding error.
  [[nodiscard]] double safe_margin(double rounding_error) const;

 private:
  [[nodiscard]] double margin_of_scores(std::span<const double> scores, std::span<double> weights) const;

  std::string name_;
  std::string criterion_;
  Scores kind_;
  std::vector<std::size_t> wanted_{1};
  std::vector<std::size_t> rivals_;  ///< The other classes, if each has a score.
  std::size_t ways_ = 1;
  std::vector<LinearForm> margins_;  ///< Those of each way in turn.
  std::vector<double> lifts_;        ///< By margin, if any tie is won: what that has added to it.
  Steps last_steps_;
  bool is_linear_ = true;
  bool is_interval_ = false;
  bool has_class_ = false;
  bool obeys_class_ = false;
  Range end_{1, 0};  ///< The margins that are on an end; none at first.
  std::optional<Range> accepted_;
  double stated_cut_ = 0;
  double least_margin_ = 0;
  double last_step_error_ = 0;  ///< What a float32 sigmoid, softmax or exponential can cost.
};

/// A class as the model's own cut-off decides it, going by `outputs` scores of some `kind`.
Target own_target(const Metadata& metadata, Scores kind, std::size_t outputs, std::size_t wanted);

/// The places of the classes that Options::targets names, in rising order. Throws InputError.
std::vector<std::size_t> classes_in_set(std::span<const std::string> names, std::span<const std::string> classes);

/// What the options ask for: one target, or for "opposite" each of the two classes. Throws InputError.
std::vector<Target> read_targets(const Metadata& metadata, std::size_t outputs, const Options& options);

/// For a cache: what of the options and one of their targets bears on a Target.
std::string key_of(const std::string& target, const Options& options);

}  // namespace elsewise
