// What the rules leave open for one row. Methods see this, never the rules.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "expression/expression.h"
#include "numeric/norm.h"
#include "space/domain/axis.h"
#include "space/features/point.h"

namespace elsewise {

/// A distance from the row. Under the infinity norm, `tie` is the 1-norm distance, which settles ties.
struct Distance {
  double value = 0;
  double tie = 0;

  /// Whether this is smaller than `other` by more than the relative `tolerance`.
  [[nodiscard]] bool beats(const Distance& other, double tolerance = 0) const;
  /// An order for sorting, which beats() is not.
  bool operator<(const Distance& other) const { return std::pair(value, tie) < std::pair(other.value, other.tie); }
};
inline constexpr Distance kNoDistance{kInfinity, kInfinity};

/// Where one category may go.
struct Choice {
  int own = 0;
  std::vector<double> length;  ///< The distance to each level; infinite if it is not allowed.
  double tie_factor = 2;       ///< The coordinates that a move changes: two, or one if the levels are ordered.

  [[nodiscard]] bool allows(int level) const { return length[level] < kInfinity; }
  [[nodiscard]] std::ptrdiff_t allowed_levels() const;
};

/// low <= the sum of factors times (numbers - from) <= high. In a Domain, `from` is the row, so that the sum stays
/// small and exact however large the numbers are.
struct LinearLimit {
  std::vector<double> factors;  ///< One for each number.
  double low = -kInfinity;
  double high = kInfinity;
  std::vector<double> from{};
  double slack = 0;  ///< By which the sum may miss, since doubles hold fractions only roughly.

  [[nodiscard]] double sum(std::span<const double> numbers) const;
  [[nodiscard]] bool holds(std::span<const double> numbers) const;
};

/// At most `most` of these features change.
struct Cap {
  std::vector<std::size_t> features;
  std::size_t most = 0;

  bool operator==(const Cap&) const = default;
};

/// An Expression of one row, with what it reads.
struct RowExpression {
  RowExpression(Expression own, std::string rule)
      : expression(std::move(own)), inputs(expression.inputs(expression.root())), name(std::move(rule)) {}

  [[nodiscard]] double at(const Point& point) const {
    return expression.value(expression.root(), point.numbers, point.levels);
  }

  Expression expression;
  Expression::Inputs inputs;
  std::string name;  ///< Of its rule, for notes.
};

/// A number that follows its parents, the inputs of its formula. While none of them changes, it keeps the row's own
/// value, which may be rounded or differ otherwise.
struct Derived {
  std::size_t number;
  std::shared_ptr<const RowExpression> formula;
  Range defined;  ///< The values that can be scored. The formula counts as undefined outside them.
  bool is_whole;  ///< The same for fractions, where the model takes none.
};

/// An empty cell that is given a value. The Domain's row has a usual value for it, and moving that costs next to
/// nothing.
struct Fill {
  std::size_t feature;
  double length;  ///< Of that change, whatever the value.
};

struct Domain {
  Norm norm = Norm::one;
  Point row;
  std::vector<Axis> axes;
  std::vector<Choice> choices;
  std::vector<LinearLimit> links;
  std::vector<Cap> caps;
  std::vector<std::size_t> missing;  ///< Features that the row lacks. They stay at the stand-ins that it has for them.
  std::vector<Derived> derived{};    ///< Each after its parents.
  std::vector<std::shared_ptr<const RowExpression>> conditions{};  ///< Each must be true.
  Expression::Inputs named{};  ///< The derived numbers, and all that formulas and conditions read.
  std::vector<Fill> fills{};   ///< Caps and distances leave them out.
  mutable Point scratch{};

  void add_derived(Derived more);
  void add_condition(Expression test, std::string name);
  /// Adds a condition for each finite end.
  void add_limits(std::size_t number, Range range, const std::string& name);
  [[nodiscard]] bool has_expressions() const { return !derived.empty() || !conditions.empty(); }
  /// Whether a formula or a condition reads the feature, or gives it.
  [[nodiscard]] bool is_named(std::size_t feature) const;
  /// Whether every cost is in proportion to the move.
  [[nodiscard]] bool is_linear() const;

  [[nodiscard]] std::size_t features() const { return axes.size() + choices.size(); }
  /// The places of the numbers that are not fixed.
  [[nodiscard]] std::vector<std::size_t> free_numbers() const;
  /// What the caps on all the features allow. Without such a cap, the largest std::size_t.
  [[nodiscard]] std::size_t most_changes() const;
  [[nodiscard]] bool changes(const Point& point, std::size_t feature) const {
    return feature < axes.size() ? point.numbers[feature] != row.numbers[feature] && !axes[feature].is_derived
                                 : point.levels[feature - axes.size()] != row.levels[feature - axes.size()];
  }
  [[nodiscard]] std::vector<std::size_t> changed_features(const Point& point) const;
  /// Gives a feature the row's own value again.
  void undo(Point& point, std::size_t feature) const { point.take(row, feature); }
  /// Gives each number its nearest allowed value.
  void snap(Point& point) const;
  /// Gives each category whose level is not allowed the row's own again.
  void undo_forbidden_levels(Point& point) const;
  /// Gives each number on a grid the value that will be written.
  void tidy(Point& point) const;
  [[nodiscard]] bool has_changed_parent(const Point& point, const Derived& own) const;
  /// Gives each derived number its value. False if one is undefined; it then has the row's own.
  bool complete(Point& point) const;

  [[nodiscard]] Distance distance(std::span<const double> numbers, std::span<const int> levels) const;
  [[nodiscard]] Distance distance(const Point& point) const { return distance(point.numbers, point.levels); }

  /// That of an answer, with the fills at their own lengths.
  [[nodiscard]] Distance distance_with_fills(const Point& point) const;
  [[nodiscard]] bool is_filled(std::size_t feature) const;

  /// Whether some number that may change has an overshoot.
  [[nodiscard]] bool has_overshoot() const;
  /// One that holds the box beyond each of this one's points, and has only its caps and formulas.
  [[nodiscard]] Domain with_overshoots() const;

  /// Without the values and levels that alone are farther than `radius`.
  [[nodiscard]] Domain within(double radius) const;

  /// For ranking rows of the data: a forbidden level counts as a costly change.
  [[nodiscard]] Domain with_every_level() const;

  [[nodiscard]] bool is_just_the_row() const;
  [[nodiscard]] bool has_grid() const;
  [[nodiscard]] bool links_hold(const Point& point) const;
  /// Whether every formula is defined, and every condition true.
  [[nodiscard]] bool expressions_hold(const Point& point) const;
  [[nodiscard]] bool joint_rules_hold(const Point& point) const { return links_hold(point) && expressions_hold(point); }
  [[nodiscard]] std::size_t changes_under(const Cap& cap, const Point& point) const;
  [[nodiscard]] bool caps_hold(const Point& point) const;
  [[nodiscard]] bool contains(const Point& point) const;
};

}  // namespace elsewise
