// The points that one proof of a certificate speaks of, and its boxes.
// docs/internals/certificate-format.md defines the words.
//
// A Box mirrors the checker's: it shrinks only by the nodes that are written. Where doubles leave a doubt, a value
// stays in it, so hints that close a Box close the checker's too.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "methods/bounds/tree_bound.h"
#include "space/domain/domain.h"

namespace elsewise::certificate {

/// Runs of allowed values, in order. Each level of a category is a run.
using Side = std::vector<Range>;

/// The values that the model is given for some numbers, in place of a point's own.
using Shift = std::vector<std::pair<std::size_t, double>>;

/// One margin of one model, which is at least 0 at the valid points of a box.
struct Margin {
  std::size_t model = 0;
  std::size_t place = 0;
  Shift shift{};
  std::shared_ptr<const TreeBound> last_bound{};  ///< The next bound starts from its multipliers.

  [[nodiscard]] Point shifted(Point point) const;
};

struct Phase {
  std::size_t model;
  std::size_t unit;
  bool is_on;
};

/// Some values of one feature, which a box is to lose.
struct Drop {
  std::size_t feature;
  Range values;
};

struct Box {
  std::vector<Side> sides;          ///< By feature.
  std::vector<std::size_t> ways{};  ///< The class that accepts, for the first few models.
  std::vector<Phase> phases{};
  std::vector<Margin> margins{};   ///< Those that are bounded: the ones that have rejected a witness.
  std::optional<Margin> wanted{};  ///< A shifted one that joins them, once the box is split so that it applies.
  std::optional<Point> aim{};      ///< The last witness of a linear bound.
  int depth = 0;

  [[nodiscard]] Range hull(std::size_t feature) const {
    return {sides[feature].front().low, sides[feature].back().high};
  }
  [[nodiscard]] bool holds(std::size_t feature, double value) const;
};

/// What it takes to reach a point.
struct Outlay {
  double sum = 0;  ///< Of the lengths, as `accumulate` gives it.
  int changes = 0;
};

class Scope {
 public:
  /// `paid` is for the filled cells. A number that is `free` has no length, and is no change.
  Scope(Domain domain, std::vector<bool> is_free, Outlay paid, std::optional<int> most_changes, double& radius);

  [[nodiscard]] const Domain& domain() const { return domain_; }
  [[nodiscard]] bool is_number(std::size_t feature) const { return feature < domain_.axes.size(); }
  [[nodiscard]] Box whole() const;

  [[nodiscard]] double length(std::size_t feature, double value) const;
  [[nodiscard]] bool is_change(std::size_t feature, double value) const {
    return !is_free_[feature] && value != domain_.row.at(feature);
  }
  /// Whether a feature can stay as it is, and uses up a change if it does not.
  [[nodiscard]] bool may_stay(const Box& box, std::size_t feature) const {
    return most_changes_ && !is_free_[feature] && box.holds(feature, domain_.row.at(feature));
  }
  /// Of a box that has no empty side.
  [[nodiscard]] Point nearest(const Box& box) const;
  [[nodiscard]] Outlay outlay(const Point& point) const;
  [[nodiscard]] double distance(const Point& point) const { return root(domain_.norm, outlay(point).sum); }

  /// The bound that is being proved. Hints stay good when it falls.
  [[nodiscard]] double radius() const { return radius_; }
  /// Lowers the radius until this distance is far.
  void give_up(double distance);
  [[nodiscard]] bool is_far(Outlay outlay) const;
  [[nodiscard]] bool is_far(const Box& box) const;
  /// Whether there is a budget, and so a price.
  [[nodiscard]] bool has_budget() const { return domain_.norm != Norm::infinity && radius_ < kInfinity; }
  [[nodiscard]] double budget_left(Outlay outlay) const;
  [[nodiscard]] std::optional<int> changes_left(Outlay outlay) const;
  [[nodiscard]] bool breaks_cap(const Point& point) const { return changes_left(outlay(point)).value_or(0) < 0; }
  /// The ends and levels that are far with every other feature at its nearest.
  [[nodiscard]] std::vector<Drop> far_drops(const Box& box) const;

  /// The ranges of a number's side that lie outside a range.
  void add_outside(const Box& box, std::size_t number, Range kept, std::vector<Drop>& drops) const;
  void remove(Box& box, const Drop& drop) const;

 private:
  [[nodiscard]] double surely_far() const;

  Domain domain_;
  std::vector<bool> is_free_;
  Outlay paid_;
  std::optional<int> most_changes_;
  double& radius_;
  double rounding_;
};

/// The absolute rounding error of a distance, which only the percentile scale has.
double rounding_of_distance(const Domain& domain);
/// As Scope::is_far, for filled cells alone.
bool is_far(Norm norm, Outlay outlay, double radius, std::optional<int> most_changes);

}  // namespace elsewise::certificate
