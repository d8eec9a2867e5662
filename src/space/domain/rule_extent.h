// A set of points of a Domain, as its formulas and conditions see it.
//
// It is narrowed by shaving: an end of a range, or a level, is dropped if interval arithmetic shows that no point with
// it can obey a rule.
// Guarantee: no point at which every formula is defined and every condition true is ever dropped.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "expression/strip.h"
#include "space/domain/domain.h"

namespace elsewise {

class RuleExtent {
 public:
  /// The whole Domain, which must outlive this.
  explicit RuleExtent(const Domain& domain);

  /// Makes it one point, whose derived numbers have their values.
  void set(const Point& point);
  [[nodiscard]] Image image(const RowExpression& own) const {
    return image_of(own.expression, own.expression.root(), extent);
  }
  /// Whether the set holds the point at which no parent of a derived number changes.
  [[nodiscard]] bool may_stay(const Derived& derived) const;
  /// Whether it holds no other.
  [[nodiscard]] bool must_stay(const Derived& derived) const;

  /// Narrows each derived number to what its parents can give. False if nothing is left.
  bool narrow_derived();
  /// The same, and shaves the rest.
  bool narrow();
  /// The rule that left nothing.
  [[nodiscard]] const std::string& culprit() const { return culprit_->name; }
  /// Whether every point obeys them all. It sets the derived numbers' ranges anew.
  bool holds_throughout();

  /// For a derived number, in terms of its parents. Nothing as for strip_of.
  [[nodiscard]] std::optional<Strip> strip(const Derived& derived) const;
  /// Takes the derived numbers out of a strip, by putting each one's own strip, or its range, in its place.
  void substitute(Strip& strip) const;
  /// At one point: passes the slopes along derived numbers on to their parents.
  void chain(std::span<double> slopes) const;

  /// Only the features that the Domain names are kept up to date.
  Extent extent;
  /// By number, for a derived one: the set leaves out the point at which none of its parents changes.
  std::vector<bool> follows;

 private:
  /// The values that a derived number has in the set, within its range.
  [[nodiscard]] Range values_of(const Derived& derived) const;
  /// `is_possible` looks at the extent. False if nothing is left.
  bool shave(const RowExpression& own, const std::function<bool()>& is_possible);

  const Domain& domain_;
  const RowExpression* culprit_ = nullptr;
};

/// Narrows a Domain's ends, and its levels other than the row's own, by its expressions. If no point obeys them, it
/// returns the name of a rule that cannot hold.
std::optional<std::string> narrow_by_expressions(Domain& domain);

}  // namespace elsewise
