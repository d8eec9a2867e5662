#include "report/cautions.h"

#include <fmt/format.h>

#include <set>

#include "report/wording.h"
#include "space/rules/rules_text.h"
#include "suggest/attributes.h"
#include "suggest/tails.h"

namespace elsewise {
namespace {

constexpr std::size_t kMostNamed = 3;

/// An untouched starter file has only empty tables, and an order may come from a DataFrame's dtype.
bool has_no_rules(const Rules& rules) {
  Rules idle;
  for (const auto& [name, feature] : rules.features) idle.features[name].order = feature.order;
  return rules_as_text(idle) == rules_as_text(rules);
}

/// "a, b and c", or "a, b, c and 2 more".
std::string in_prose(std::vector<std::string> names) {
  if (names.size() > kMostNamed) {
    const std::size_t more = names.size() - kMostNamed;
    names.resize(kMostNamed);
    names.push_back(fmt::format("{} more", more));
  }
  return in_a_list(names);
}

}  // namespace

std::vector<std::string> cautions(const Description& description) {
  if (!has_no_rules(description.rules)) return {};
  std::set<std::string_view> kinds;
  std::vector<std::string> sensitive;
  std::vector<std::string> stretched;
  for (const Description::Feature& feature : description.features) {
    const auto attribute = suggest::likely_attribute(feature.name, feature.levels);
    if (attribute && attribute->is_protected && kinds.insert(attribute->kind).second) sensitive.push_back(feature.name);
    if (suggest::is_stretched(feature)) stretched.push_back(feature.name);
  }
  std::vector<std::string> all{
      fmt::format("With no rules, every feature was allowed to change{}{}. `elsewise rules` suggests some (in Python, "
                  "starter_rules).",
                  sensitive.empty() ? "" : ", even ", in_prose(sensitive))};
  if (!stretched.empty()) {
    all.push_back(fmt::format("Outliers make it almost free to change {}. The rule scale = \"percentile\" mends that.",
                              in_prose(stretched)));
  }
  return all;
}

}  // namespace elsewise
