#include "space/removals.h"

#include <fmt/format.h>

#include "space/rule_errors.h"

namespace elsewise {

std::vector<Removal> single_removals(const Rulebook& book, const Space& space) {
  std::vector<Removal> removals;
  const auto without = [&](std::string rule) -> Rulebook& {
    return removals.emplace_back(Removal{std::move(rule), book}).rest;
  };
  for (const std::size_t f : space.display_order()) {
    if (book.features[f].frozen) without("the freeze on " + space.name(f)).features[f].frozen = false;
    const auto remove = [&](auto member, bool is_set, std::string_view key) {
      if (is_set) without(fmt::format("features.{}.{}", space.name(f), key)).features[f].rules.*member = {};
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
  for (std::size_t i = 0; i < book.links.size(); ++i) {
    auto& links = without(entry("link", i)).links;
    links.erase(links.begin() + static_cast<std::ptrdiff_t>(i));
  }
  for (std::size_t k = 0; k < book.conditions.size(); ++k) {
    auto& conditions = without(book.conditions[k].name).conditions;
    conditions.erase(conditions.begin() + static_cast<std::ptrdiff_t>(k));
  }
  if (book.max_changes) without("max_changes").max_changes.reset();
  return removals;
}

}  // namespace elsewise
