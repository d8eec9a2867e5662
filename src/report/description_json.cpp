#include <algorithm>
#include <array>

#include "report/json.h"

namespace elsewise {

Json description_json(const Description& description) {
  constexpr std::array kTypeWords{"number", "whole", "category"};
  constexpr std::array kDirectionWords{"any", "up", "down"};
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
                        {"type", kTypeWords.at(static_cast<std::size_t>(feature.type))},
                        {"low", is_number ? value_json(feature.low) : Json()},
                        {"high", is_number ? value_json(feature.high) : Json()},
                        {"levels", feature.levels},
                        {"level_labels", feature.level_labels},
                        {"ordered", !rules.order.empty()},
                        {"frozen", feature.is_frozen},
                        {"derived", feature.is_derived},
                        {"direction", kDirectionWords.at(static_cast<std::size_t>(rules.direction))},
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
