#include "space/respell.h"

#include <utility>

#include "space/rule_errors.h"
#include "table/cell.h"

namespace elsewise {

Rules respelled(Rules rules, std::span<const std::string> columns) {
  std::vector<std::string> known;
  for (const std::string& column : columns) known.emplace_back(trim(column));
  for (const OneHot& group : rules.one_hot) known.push_back(group.name);
  const auto respell = [&](std::string& name) {
    if (const auto found = find_name(name, known)) name = known[*found];
  };
  const auto respell_keys = [&](auto& map, const std::string& path) {
    for (auto& [given, value] : std::exchange(map, {})) {
      std::string name = given;
      respell(name);
      if (!map.emplace(name, std::move(value)).second) refuse_rule(rules, path + given, "this feature is named twice");
      // Messages look their lines up under the new spelling.
      const std::string start = path + given;
      for (auto* places : {&rules.lines, &rules.text_starts}) {
        std::map<std::string, int> more;
        for (auto at = places->lower_bound(start); at != places->end() && at->first.starts_with(start); ++at)
          more.emplace(path + name + at->first.substr(start.size()), at->second);
        places->merge(more);
      }
    }
  };
  std::ranges::for_each(rules.frozen, respell);
  std::ranges::for_each(rules.category_columns, respell);
  std::ranges::for_each(rules.dropped_columns, respell);
  if (rules.actionable) std::ranges::for_each(*rules.actionable, respell);
  for (auto& members : rules.together) std::ranges::for_each(members, respell);
  respell_keys(rules.features, "features.");
  respell_keys(rules.derived, "derived.");
  for (std::size_t k = 0; k < rules.links.size(); ++k) respell_keys(rules.links[k].terms, entry("link", k) + ".terms.");
  return rules;
}

}  // namespace elsewise
