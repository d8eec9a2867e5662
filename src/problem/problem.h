#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "density/density.h"
#include "model/model.h"
#include "problem/accepted_rows.h"
#include "problem/target.h"
#include "space/dataset.h"
#include "space/domain.h"

namespace elsewise {

/// The memory that one thread uses for all its rows.
struct Workspace {
  explicit Workspace(const BoundModel& model)
      : scorer(model.make_scorer()), scores(model.outputs()), weights(model.outputs()) {}

  std::unique_ptr<Scorer> scorer;
  std::vector<double> scores;
  std::vector<double> weights;
  Density::Workspace density;
};

/// What all the rows with the same wanted class share.
struct Decision {
  Target target;
  const Space& space;
  const BoundModel& model;
  const Dataset& data;
  const AcceptedRows& accepted;
  const Density* density = nullptr;  ///< Null when the LOF limit is off.

  /// Whether a point's exact scores are a tie that is won, or the end of an interval in every runtime.
  [[nodiscard]] bool is_on_end(Scorer& scorer, const Point& point, std::span<const double> scores) const {
    return target.is_on_end(target.margin(scores)) &&
           (!target.is_interval() || scorer.is_exact_in_float(point, scores[0]));
  }
  /// The margin that the gate asks of a point with these exact scores.
  [[nodiscard]] double safe_margin(Scorer& scorer, const Point& point, std::span<const double> scores) const {
    if (is_on_end(scorer, point, scores)) return 0;
    return target.safe_margin(std::max(model.usual_rounding_error(), scorer.rounding_error(point, scores)));
  }
  /// Whether these exact scores have that margin.
  [[nodiscard]] bool safely_accepts(Scorer& scorer, const Point& point, std::span<const double> scores) const {
    const double margin = target.margin(scores);
    return margin >= 0 && margin >= safe_margin(scorer, point, scores);
  }
};

/// One row's problem: the nearest point of the Domain that is accepted and plausible.
class Problem {
 public:
  Problem(const Decision& decision, Domain domain, double lof_max, std::uint64_t seed, Workspace& workspace)
      : decision_(decision), domain_(std::move(domain)), lof_max_(lof_max), seed_(seed), workspace_(workspace) {
    allow_for(decision.target.safe_margin(decision.model.usual_rounding_error()));
  }

  [[nodiscard]] const Decision& decision() const { return decision_; }
  [[nodiscard]] const Domain& domain() const { return domain_; }
  void set_caps(std::vector<Cap> caps) { domain_.caps = std::move(caps); }
  [[nodiscard]] std::uint64_t seed() const { return seed_; }

  /// The clearance of each point: its fast margin, less what the gate will ask for. At least 0 means accepted.
  void clearances(std::span<const Point> points, std::span<double> results);
  double clearance(const Point& point);
  /// Also gives the slope along each number.
  double clearance(const Point& point, std::span<double> slopes);
  /// The margin at which the clearance is 0.
  [[nodiscard]] double needed_margin() const { return needed_margin_; }
  /// A proof excludes a point only if its margin is below minus this. Trees often reach the end of an interval exactly,
  /// such as the highest label, and the rounding of their stored leaves must not count against that.
  [[nodiscard]] double end_allowance() const {
    return decision_.target.is_interval() && !decision_.model.traits().has_slopes ? needed_margin_ : 0;
  }
  /// Raises the needed margin, so that points with a clearance pass a gate that asks for `safe_margin`.
  void allow_for(double safe_margin);
  [[nodiscard]] Workspace& workspace() const { return workspace_; }
  /// The scores that the gate judges by. They live until the next use of the model.
  std::span<const double> exact_scores(const Point& point);

  [[nodiscard]] bool has_lof_limit() const { return decision_.density != nullptr; }
  [[nodiscard]] double lof_max() const { return lof_max_; }
  void lift_lof_limit() { lof_max_ = kInfinity; }
  double lof(const Point& point, std::span<double> slopes = {});
  /// The largest LOF that passes: the limit, with room for rounding.
  [[nodiscard]] double lof_ceiling() const;
  [[nodiscard]] bool within_limit(double lof) const { return lof <= lof_ceiling(); }
  bool plausible(const Point& point) { return !has_lof_limit() || within_limit(lof(point)); }

  /// Whether the gate will pass a point, as far as the fast scores tell.
  bool is_valid(const Point& point) { return domain_.contains(point) && clearance(point) >= 0 && plausible(point); }

  void set_deadline(std::function<double()> seconds_left) { seconds_left_ = std::move(seconds_left); }
  [[nodiscard]] bool has_deadline() const { return static_cast<bool>(seconds_left_); }
  [[nodiscard]] double seconds_left() const { return seconds_left_ ? seconds_left_() : kInfinity; }
  bool out_of_time() { return cut_short_ = cut_short_ || seconds_left() <= 0; }
  /// For a solver that kept the time itself.
  void give_up() { cut_short_ = true; }
  [[nodiscard]] bool was_cut_short() const { return cut_short_; }

  /// Passes through the model and LOF queries so far. Tests watch this count for regressions.
  [[nodiscard]] std::size_t work() const { return work_; }
  void add_work(std::size_t passes) { work_ += passes; }

 private:
  double clearance_of(const Point& point, double margin);

  const Decision& decision_;
  Domain domain_;
  double lof_max_;
  std::uint64_t seed_;
  Workspace& workspace_;
  std::function<double()> seconds_left_;
  double needed_margin_ = 0;
  bool cut_short_ = false;
  std::size_t work_ = 0;
};

}  // namespace elsewise
