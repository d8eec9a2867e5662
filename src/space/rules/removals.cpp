#include "space/rules/removals.h"

#include <fmt/format.h>

#include "space/rules/rule_errors.h"

namespace elsewise {

std::vector<Removal> single_removals(const Rulebook& book, const Space& space) {
  std::vector<Removal> removals;
  const auto without = [&](std::string rule, std::function<void(Rulebook&)> remove) {
    removals.push_back({std::move(rule), std::move(remove)});
  };
  for (const std::size_t f : space.display_order()) {
    if (book.features[f].frozen)
      without("the freeze on " + space.name(f), [f](Rulebook& rest) { rest.features[f].frozen = false; });
    const auto remove = [&](auto member, bool is_set, std::string_view key) {
      if (!is_set) return;
      without(fmt::format("features.{}.{}", space.name(f), key),
              [f, member](Rulebook& rest) { rest.features[f].rules.*member = {}; });
    };
    const FeatureRules& rules = book.features[f].rules;
    remove(&FeatureRules::direction, rules.direction != Direction::any, "direction");
    remove(&FeatureRules::min, rules.min.has_value(), "min");
    remove(&FeatureRules::max, rules.max.has_value(), "max");
    remove(&FeatureRules::max_increase, rules.max_increase.has_value(), "max_increase");
    remove(&FeatureRules::max_decrease, rules.max_decrease.has_value(), "max_decrease");
    remove(&FeatureRules::step, rules.step.has_value(), "step");
    remove(&FeatureRules::multiple_of, rules.multiple_of.has_value(), "multiple_of");
    remove(&FeatureRules::values, !rules.values.empty(), "values");
    remove(&FeatureRules::moves, rules.moves.has_value(), "moves");
    remove(&FeatureRules::allowed, rules.allowed.has_value(), "allowed");
  }
  for (std::ptrdiff_t k = 0; k < std::ssize(book.links); ++k)
    without(entry("link", k), [k](Rulebook& rest) { rest.links.erase(rest.links.begin() + k); });
  for (std::ptrdiff_t k = 0; k < std::ssize(book.conditions); ++k)
    without(book.conditions[k].name, [k](Rulebook& rest) { rest.conditions.erase(rest.conditions.begin() + k); });
  if (book.max_changes) without("max_changes", [](Rulebook& rest) { rest.max_changes.reset(); });
  return removals;
}

}  // namespace elsewise
