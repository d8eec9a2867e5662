// What the rules leave open for one row. Methods see this, never the rules.
#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "numeric/norm.h"
#include "space/axis.h"
#include "space/point.h"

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

struct Domain {
  Norm norm = Norm::one;
  Point row;
  std::vector<Axis> axes;
  std::vector<Choice> choices;
  std::vector<LinearLimit> links;
  std::vector<Cap> caps;
  std::vector<std::size_t> missing;  ///< Features that the row lacks. They stay at the stand-ins that it has for them.

  [[nodiscard]] std::size_t features() const { return axes.size() + choices.size(); }
  [[nodiscard]] bool changes(const Point& point, std::size_t feature) const {
    return feature < axes.size() ? point.numbers[feature] != row.numbers[feature]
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

  [[nodiscard]] Distance distance(std::span<const double> numbers, std::span<const int> levels) const;
  [[nodiscard]] Distance distance(const Point& point) const { return distance(point.numbers, point.levels); }

  /// Without the values and levels that alone are farther than `radius`.
  [[nodiscard]] Domain within(double radius) const;

  /// For ranking rows of the data: a forbidden level counts as a costly change.
  [[nodiscard]] Domain with_every_level() const;

  [[nodiscard]] bool is_just_the_row() const;
  [[nodiscard]] bool has_grid() const;
  [[nodiscard]] bool links_hold(const Point& point) const;
  [[nodiscard]] std::size_t changes_under(const Cap& cap, const Point& point) const;
  [[nodiscard]] bool caps_hold(const Point& point) const;
  [[nodiscard]] bool contains(const Point& point) const;
};

}  // namespace elsewise
