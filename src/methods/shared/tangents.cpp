#include "methods/shared/tangents.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "numeric/program.h"
#include "numeric/vectors.h"

namespace elsewise {
namespace {

struct TangentTuning {
  /// As a distance: a solver leaves a point this far from an equality.
  double on_equality = 8 * kFeasibilityTolerance;
  /// Decimal digits that a solver's result is rounded to, to land on one.
  int digits = 11;
  /// A tangent may not reach its target within the axes' ends, where the curve itself does. Such a way counts as this
  /// many times as far.
  double out_of_reach = 100;
};
constexpr TangentTuning kTangents;

}  // namespace

bool Tangents::enter(const Point& point) {
  cuts_.clear();
  const bool is_defined = domain_.complete(point_ = point);
  rules_.set(point_);
  return is_defined;
}

std::span<const Cut> Tangents::around(const Point& point) {
  if (!enter(point)) return {};
  for (const auto& condition : domain_.conditions)
    add_standing(condition->expression, condition->expression.root(), true);
  return cuts_;
}

void Tangents::add_standing(const Expression& test, std::size_t node, bool wanted) {
  const Expression::Node& own = test[node];
  if (own.operation == Operation::negation) return add_standing(test, own.first, !wanted);
  if (own.operation == (wanted ? Operation::both : Operation::either)) {
    add_standing(test, own.first, wanted);
    add_standing(test, own.second, wanted);
  } else if (own.is_comparison() && own.operation != Operation::among) {
    demand_past(test, own.first, wanted ? -1 : 1, 0, 0);
  }
}

void Tangents::round_onto_conditions(Point& point) const {
  Point rounded = point;
  for (const std::size_t i : domain_.named.numbers) {
    const Axis& axis = domain_.axes[i];
    double& value = rounded.numbers[i];
    if (axis.is_fixed() || value == axis.own) continue;
    const double size = std::abs(value) + std::abs(axis.own);
    const double near = round_to_places(value, kTangents.digits - static_cast<int>(std::ceil(std::log10(size))));
    if (near >= axis.low && near <= axis.high && axis.length(near) <= axis.length(value) + kTangents.on_equality)
      value = near;
    for (const auto& condition : domain_.conditions) {
      const Expression& test = condition->expression;
      for (std::size_t at = 0; at <= test.root(); ++at) {
        const Expression::Node& among = test[at];
        if (among.operation != Operation::among || test[among.first].operation != Operation::number ||
            test[among.first].first != i)
          continue;
        const double reach = kTangents.on_equality / axis.least_rate();
        const auto member = std::ranges::lower_bound(among.table, value - reach);
        if (member != among.table.end() && *member <= value + reach) value = std::clamp(*member, axis.low, axis.high);
      }
    }
  }
  if (domain_.expressions_hold(rounded)) point = std::move(rounded);
}

std::span<const Cut> Tangents::against(Point& point, double aim) {
  if (!domain_.expressions_hold(point)) round_onto_conditions(point);
  if (domain_.expressions_hold(point)) return {};
  aim_ = aim;
  double distance = enter(point) ? 0 : kInfinity;
  for (const auto& condition : domain_.conditions)
    distance += demand(condition->expression, condition->expression.root(), true);
  if (distance == kInfinity) cuts_.assign(1, {std::vector<double>(point.numbers.size()), 1});
  return cuts_;
}

template <class First, class Second>
double Tangents::nearer_of(const First& first, const Second& second) {
  const auto start = std::ssize(cuts_);
  const double by_first = first();
  const auto middle = std::ssize(cuts_);
  const double by_second = second();
  if (by_first <= by_second) {
    cuts_.resize(middle);
  } else {
    cuts_.erase(cuts_.begin() + start, cuts_.begin() + middle);
  }
  return std::min(by_first, by_second);
}

double Tangents::demand(const Expression& test, std::size_t node, bool wanted) {
  const Expression::Node& own = test[node];
  if (value(test, node) == (wanted ? 1 : 0)) return 0;
  if (own.operation == Operation::negation) return demand(test, own.first, !wanted);
  if (own.is_logical()) {
    const auto first = [&] { return demand(test, own.first, wanted); };
    const auto second = [&] { return demand(test, own.second, wanted); };
    if ((own.operation == Operation::both) != wanted) return nearer_of(first, second);
    const double by_first = first();
    return by_first < kInfinity ? by_first + second() : kInfinity;
  }
  if (!own.is_comparison()) return kInfinity;
  if (own.operation != Operation::among) return demand_past(test, own.first, wanted ? -1 : 1, 0, aim_);
  if (wanted) return demand_member(test, own);
  const double now = value(test, own.first);
  return nearer_of([&] { return demand_past(test, own.first, 1, now, aim_); },
                   [&] { return demand_past(test, own.first, -1, now, aim_); });
}

double Tangents::demand_member(const Expression& test, const Expression::Node& among) {
  const double now = value(test, among.first);
  const auto towards = [&](std::ptrdiff_t member, double sign) {
    if (member < 0 || member >= std::ssize(among.table)) return kInfinity;
    const std::size_t known = cuts_.size();
    const double distance = demand_past(test, among.first, sign, among.table[member], 0);
    demand_past(test, among.first, -sign, among.table[member], 0);
    if (distance <= kTangents.on_equality) cuts_.resize(known);
    return distance;
  };
  const auto next = std::ranges::lower_bound(among.table, now) - among.table.begin();
  return nearer_of([&] { return towards(next, 1); }, [&] { return towards(next - 1, -1); });
}

double Tangents::demand_past(const Expression& test, std::size_t node, double sign, double target, double aim) {
  auto tangent = strip_of(test, node, rules_.extent);
  if (!tangent) return kInfinity;
  std::vector<double>& slopes = tangent->slopes;
  rules_.chain(slopes);
  double squares = 0;
  double reach = 0;
  for (const std::size_t i : domain_.named.numbers) {
    const Axis& axis = domain_.axes[i];
    slopes[i] *= axis.is_fixed() ? 0 : sign;
    if (slopes[i] == 0) continue;
    squares += power(Norm::two, slopes[i] / axis.least_rate());
    reach += slopes[i] * ((slopes[i] > 0 ? axis.high : axis.low) - point_.numbers[i]);
  }
  const double steepness = std::sqrt(squares);
  const double shortfall = sign * (target - value(test, node)) + aim * steepness;
  if (squares == 0 || (shortfall > 0 && reach <= 0)) return kInfinity;
  const double floor = dot(slopes, point_.numbers) + std::min(shortfall, reach);
  cuts_.push_back({std::move(slopes), floor});
  return std::max(0.0, shortfall) / steepness * (shortfall > reach ? kTangents.out_of_reach : 1);
}

}  // namespace elsewise
