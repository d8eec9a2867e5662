#include "space/rules/objections.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "space/rules/compile.h"
#include "space/rules/rule_errors.h"

namespace elsewise {
namespace {

std::string number_objection(const Rulebook& book, const Rulebook::Feature& feature, const Number& number,
                             const Axis& axis, double value) {
  const auto& codes = feature.rules.special;
  if (std::ranges::count(codes, axis.own) + std::ranges::count(codes, value) > 0)
    return "but no change may start or end at a special code";
  for (const double sign : {-1.0, 1.0}) {
    const End end = end_of(axis, number, book, feature, sign);
    if (sign * value > sign * end.value)
      return fmt::format("but must be at {} {} ({})", sign > 0 ? "most" : "least", end.value, end.rule);
  }
  if (!feature.rules.values.empty()) return "which is not one of its `values`";
  if (axis.digits) return fmt::format("which is not a multiple of {} (digits)", axis.step_at(value));
  if (feature.rules.multiple_of) return fmt::format("which is not a multiple of {}", axis.step);
  return feature.rules.step ? fmt::format("which is not a whole number of steps of {} from {}", axis.step, axis.own)
                            : "which is not a whole number";
}

std::string_view level_objection(const Rulebook& book, const Rulebook::Feature& feature, const Category& category,
                                 int own, int level) {
  const FeatureRules& rules = feature.rules;
  if (feature.frozen) return book.by_actionable ? "actionable" : "frozen";
  if (!category.levels[level].reachable) return "the model's levels";
  if (rules.moves && (std::cmp_greater_equal(own, feature.moves.size()) || !feature.moves[own][level])) return "moves";
  if (rules.allowed && !feature.allowed[level]) return "allowed";
  if (std::cmp_greater_equal(own, feature.rank.size())) return "order";
  const bool rises = feature.rank[level] > feature.rank[own];
  if (rules.direction == (rises ? Direction::down : Direction::up)) return "direction";
  return rises ? "max_increase" : "max_decrease";
}

}  // namespace

std::vector<std::string> objections(const Rulebook& book, const Space& space, const Domain& domain,
                                    const Point& point) {
  std::vector<std::string> all;
  for (std::size_t i = 0; i < domain.axes.size(); ++i) {
    const double value = point.numbers[i];
    if (domain.axes[i].allows(value)) continue;
    all.push_back(fmt::format("{} is {}, {}", space.name(i), value,
                              number_objection(book, book.features[i], space.numbers[i], domain.axes[i], value)));
  }
  for (std::size_t c = 0; c < domain.choices.size(); ++c) {
    const Category& category = space.categories[c];
    const int own = domain.choices[c].own;
    const int level = point.levels[c];
    if (domain.choices[c].allows(level)) continue;
    all.push_back(fmt::format(R"({} may not go from "{}" to "{}" ({}))", category.name, category.names[own],
                              category.names[level],
                              level_objection(book, book.features[domain.axes.size() + c], category, own, level)));
  }
  for (std::size_t k = 0; k < domain.links.size(); ++k) {
    if (!domain.links[k].holds(point.numbers)) all.push_back(entry("link", k) + " does not hold");
  }
  Point completed = point;
  if (!domain.complete(completed)) all.emplace_back("the formula of a derived column is undefined there");
  for (const auto& condition : domain.conditions) {
    if (condition->at(completed) != 1) all.push_back(condition->name + " does not hold");
  }
  for (const Cap& cap : domain.caps) {
    if (domain.changes_under(cap, point) <= cap.most) continue;
    all.push_back(fmt::format("{} features change, but max_changes is {}",
                              domain.changes_under(cap, point) + domain.fills.size(), cap.most + domain.fills.size()));
  }
  return all;
}

}  // namespace elsewise
