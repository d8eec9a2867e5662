#include <algorithm>

#include "report/json.h"
#include "space/rules/keys.h"

namespace elsewise {

Json description_json(const Description& description) {
  const Rules& all = description.rules;
  Json features = Json::array();
  for (const Description::Feature& feature : description.features) {
    const auto found = all.features.find(feature.name);
    const FeatureRules rules = found == all.features.end() ? FeatureRules{} : found->second;
    const auto group = std::ranges::find(all.one_hot, feature.name, &OneHot::name);
    const bool is_number = feature.type != FeatureType::category;
    features.push_back({{"name", feature.name},
                        {"label", feature.label},
                        {"unit", feature.unit},
                        {"type", word_for(feature.type)},
                        {"low", is_number ? value_json(feature.low) : Json()},
                        {"high", is_number ? value_json(feature.high) : Json()},
                        {"levels", feature.levels},
                        {"level_labels", feature.level_labels},
                        {"ordered", !rules.order.empty()},
                        {"frozen", feature.is_frozen},
                        {"derived", feature.is_derived},
                        {"direction", word_for(rules.direction)},
                        {"min", or_null(rules.min)},
                        {"max", or_null(rules.max)},
                        {"columns", group == all.one_hot.end() ? std::vector{feature.name} : group->columns}});
  }
  return {{"classes", description.classes},
          {"columns", description.columns},
          {"can_prove", description.obstacle.empty()},
          {"max_changes", or_null(all.max_changes)},
          {"features", features}};
}

}  // namespace elsewise
