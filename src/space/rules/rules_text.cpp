#include "space/rules/rules_text.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <array>
#include <sstream>

namespace elsewise {
namespace {

template <class T>
toml::array list_of(const std::vector<T>& values) {
  toml::array list;
  for (const T& value : values) list.push_back(value);
  return list;
}

/// Leaves out what is absent or empty.
class RuleTable {
 public:
  template <class T>
  RuleTable& add(std::string_view key, const std::optional<T>& value) {
    if (value) table_.insert(key, node_of(*value));
    return *this;
  }
  template <class T>
  RuleTable& add(std::string_view key, const T& value) {
    return value.empty() ? *this : add(key, std::optional(value));
  }
  RuleTable& add_if(bool is_given, std::string_view key, const auto& value) {
    return is_given ? add(key, std::optional(value)) : *this;
  }
  [[nodiscard]] const toml::table& table() const { return table_; }

 private:
  static auto node_of(const auto& value) { return value; }
  template <class T>
  static toml::array node_of(const std::vector<T>& values) {
    return list_of(values);
  }
  template <class T>
  static toml::table node_of(const std::map<std::string, T>& values) {
    toml::table table;
    for (const auto& [key, value] : values) table.insert(key, node_of(value));
    return table;
  }

  toml::table table_;
};

void add_amount(RuleTable& table, std::string_view key, const std::optional<Amount>& amount) {
  if (!amount) return;
  table.add_if(amount->percent, key, fmt::format("{}%", amount->value)).add_if(!amount->percent, key, amount->value);
}

toml::table table_of(const FeatureRules& f) {
  constexpr std::array kTypes{"number", "whole", "category"};
  RuleTable table;
  table.add("label", f.label).add("unit", f.unit).add("min", f.min).add("max", f.max).add("step", f.step);
  table.add("special", f.special).add("order", f.order).add("moves", f.moves).add("allowed", f.allowed);
  table.add("values", f.values).add("multiple_of", f.multiple_of).add("levels", f.levels);
  if (f.type) table.add("type", std::string(kTypes.at(static_cast<std::size_t>(*f.type))));
  table.add_if(f.direction != Direction::any, "direction", std::string(f.direction == Direction::up ? "up" : "down"));
  table.add_if(f.cost.up != 1 || f.cost.down != 1, "cost", toml::table{{"up", f.cost.up}, {"down", f.cost.down}});
  add_amount(table, "max_increase", f.max_increase);
  add_amount(table, "max_decrease", f.max_decrease);
  return table.table();
}

toml::array tables_of(const std::vector<Condition>& conditions) {
  toml::array tables;
  for (const auto& [that, when, label] : conditions)
    tables.push_back(RuleTable().add("that", that).add("if", when).add("label", label).table());
  return tables;
}

}  // namespace

std::string rules_as_text(const Rules& rules) {
  toml::table features;
  for (const auto& [name, feature] : rules.features) features.insert(name, table_of(feature));
  toml::array groups;
  for (const OneHot& group : rules.one_hot)
    groups.push_back(
        RuleTable().add("name", group.name).add("columns", group.columns).add("dropped", group.dropped).table());
  toml::array links;
  for (const Link& link : rules.links) {
    RuleTable table;
    table.add("terms", link.terms).add("min", link.min).add("max", link.max);
    links.push_back(table.add_if(link.on_changes, "on", std::string("changes")).table());
  }
  RuleTable root;
  root.add("max_changes", rules.max_changes).add("frozen", rules.frozen).add("actionable", rules.actionable);
  root.add_if(rules.scale != Scale::range, "scale", std::string(rules.scale == Scale::mad ? "mad" : "percentile"));
  toml::array together;
  for (const auto& members : rules.together) together.push_back(list_of(members));
  root.add("together", together).add("derived", rules.derived);
  root.add("require", tables_of(rules.requirements)).add("policy", tables_of(rules.policies));
  root.add("features", features).add("one_hot", groups).add("link", links);
  std::ostringstream text;
  if (!root.table().empty()) text << root.table() << '\n';
  return text.str();
}

Rules with_true_text(Rules rules) {
  std::string text = rules_as_text(rules);
  if (text != rules_as_text(parse_rules(rules.text, rules.source))) rules.text = std::move(text);
  return rules;
}

}  // namespace elsewise
