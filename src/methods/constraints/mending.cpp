#include "methods/constraints/mending.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "space/domain/rule_extent.h"

namespace elsewise {
namespace {

struct MendingTuning {
  /// Choices of levels that are tested by interval arithmetic, and those whose numbers are then projected.
  int choices = 400;
  int projections = 12;
};
constexpr MendingTuning kMending;

bool project_numbers(const Domain& domain, Point& point, const Repair& how) {
  return how.project(point) && domain.contains(point);
}

/// Depth first over the categories. One that was tried stays as it is in the choices after it.
class Mending {
 public:
  Mending(const Domain& domain, const Point& start, const Repair& how)
      : domain_(domain), start_(start), how_(how), rules_(domain), whole_(rules_.extent) {}

  std::optional<Point> run() {
    std::vector<bool> is_fixed(domain_.choices.size());
    if (how_.held && *how_.held >= domain_.axes.size()) is_fixed[*how_.held - domain_.axes.size()] = true;
    visit(start_, std::move(is_fixed));
    return std::move(best_);
  }

 private:
  bool may_hold(const Point& point, const std::vector<bool>& is_fixed) {
    rules_.extent = whole_;
    for (const std::size_t c : domain_.named.categories) {
      if (is_fixed[c]) rules_.extent.levels[c].assign(1, point.levels[c]);
    }
    return rules_.narrow_derived() && std::ranges::all_of(domain_.conditions, [&](const auto& condition) {
             return rules_.image(*condition).may_be_true();
           });
  }

  void offer(const Point& point) {
    const bool loses_held =
        how_.held && *how_.held < point.numbers.size() && point.numbers[*how_.held] != start_.numbers[*how_.held];
    const std::pair rank(loses_held, domain_.distance(point));
    if (rank < rank_) std::tie(rank_, best_) = std::pair(rank, point);
  }

  [[nodiscard]] std::vector<std::size_t> categories_to_try(Point point) const {
    std::vector<std::size_t> categories;
    domain_.complete(point);
    for (const auto& condition : domain_.conditions) {
      if (condition->at(point) != 1) std::ranges::copy(condition->inputs.categories, std::back_inserter(categories));
    }
    for (const Derived& derived : domain_.derived)
      std::ranges::copy(derived.formula->inputs.categories, std::back_inserter(categories));
    return categories;
  }

  void visit(Point point, std::vector<bool> is_fixed) {
    if (domain_.contains(point)) return offer(point);
    if (may_hold(point, std::vector(is_fixed.size(), true)) && projections_left_-- > 0) {
      if (Point projected = point; project_numbers(domain_, projected, how_)) offer(projected);
    }
    for (const std::size_t c : categories_to_try(point)) {
      if (is_fixed[c]) continue;
      is_fixed[c] = true;
      const int own = point.levels[c];
      for (const int level : whole_.levels[c]) {
        point.levels[c] = level;
        const bool may_gain = std::pair(false, domain_.distance(domain_.row.numbers, point.levels)) < rank_;
        if (level != own && may_gain && choices_left_-- > 0 && may_hold(point, is_fixed)) visit(point, is_fixed);
      }
      point.levels[c] = own;
    }
  }

  const Domain& domain_;
  const Point& start_;
  const Repair& how_;
  RuleExtent rules_;
  Extent whole_;
  int choices_left_ = kMending.choices;
  int projections_left_ = kMending.projections;
  std::optional<Point> best_;
  std::pair<bool, Distance> rank_{true, kNoDistance};  ///< Whether it gave up the held change, and its distance.
};

}  // namespace

bool mend(const Domain& domain, Point& point, const Repair& how) {
  if (how.random != nullptr || domain.named.categories.empty()) return project_numbers(domain, point, how);
  std::optional<Point> mended = Mending(domain, point, how).run();
  if (mended) point = std::move(*mended);
  return mended.has_value();
}

}  // namespace elsewise
