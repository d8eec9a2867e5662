#include "space/rules/removals.h"

#include <fmt/format.h>

#include "space/rules/keys.h"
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
    for (const FeatureKey& key : kFeatureKeys) {
      if (key.role != Role::limit || !key.is_given(book.features[f].rules)) continue;
      without(fmt::format("features.{}.{}", space.name(f), key.name),
              [f, &key](Rulebook& rest) { key.copy({}, rest.features[f].rules); });
    }
  }
  for (std::ptrdiff_t k = 0; k < std::ssize(book.links); ++k)
    without(entry("link", k), [k](Rulebook& rest) { rest.links.erase(rest.links.begin() + k); });
  for (std::ptrdiff_t k = 0; k < std::ssize(book.conditions); ++k)
    without(book.conditions[k].name, [k](Rulebook& rest) { rest.conditions.erase(rest.conditions.begin() + k); });
  if (book.max_changes) without("max_changes", [](Rulebook& rest) { rest.max_changes.reset(); });
  return removals;
}

}  // namespace elsewise
