#include "space/rules/rules_text.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <sstream>
#include <type_traits>

#include "space/rules/keys.h"

namespace elsewise {
namespace {

/// Each `node_of` writes a field of one type. As members of a class, they can call each other in any order.
struct Writer {
  static auto node_of(const auto& value) {
    if constexpr (std::is_enum_v<std::remove_cvref_t<decltype(value)>>) {
      return word_for(value);
    } else {
      return value;
    }
  }

  template <class T>
  static toml::array node_of(const std::vector<T>& values) {
    toml::array list;
    for (const T& value : values) list.push_back(node_of(value));
    return list;
  }

  template <class T>
  static toml::table node_of(const std::map<std::string, T>& values) {
    toml::table table;
    for (const auto& [key, value] : values) table.insert(key, node_of(value));
    return table;
  }

  static toml::table node_of(const Cost& cost) { return toml::table{{"up", cost.up}, {"down", cost.down}}; }
  /// An empty table, which tree_of fills.
  static toml::table node_of(const FeatureRules& /*rules*/) { return {}; }

  static toml::table node_of(const OneHot& group) {
    toml::table table;
    if (!group.name.empty()) add(table, "name", group.name);
    if (!group.columns.empty()) add(table, "columns", group.columns);
    add(table, "dropped", group.dropped);
    return table;
  }

  static toml::table node_of(const Link& link) {
    toml::table table;
    if (!link.terms.empty()) add(table, "terms", link.terms);
    add(table, "min", link.min);
    add(table, "max", link.max);
    if (link.on_changes) table.insert("on", "changes");
    return table;
  }

  static toml::table node_of(const ReasonRules& reason) {
    toml::table table;
    if (!reason.code.empty()) add(table, "code", reason.code);
    if (!reason.text.empty()) add(table, "text", reason.text);
    if (!reason.text_below.empty()) add(table, "text_below", reason.text_below);
    if (!reason.text_above.empty()) add(table, "text_above", reason.text_above);
    if (!reason.features.empty()) add(table, "features", reason.features);
    return table;
  }

  static toml::table node_of(const Condition& condition) {
    toml::table table;
    for (const auto& [key, text] :
         {std::pair{"that", condition.that}, {"if", condition.when}, {"label", condition.label}}) {
      if (!text.empty()) add(table, key, text);
    }
    return table;
  }

  static void add(toml::table& table, std::string_view key, const auto& value) { table.insert(key, node_of(value)); }

  template <class T>
  static void add(toml::table& table, std::string_view key, const std::optional<T>& value) {
    if (value) add(table, key, *value);
  }

  static void add(toml::table& table, std::string_view key, const Amount& amount) {
    if (amount.percent) return add(table, key, fmt::format("{}%", amount.value));
    add(table, key, amount.value);
  }
};

toml::table tree_of(const Rules& rules) {
  toml::table root;
  for (const RulesKey& key : kRulesKeys) {
    if (key.is_stated(rules)) std::visit([&](auto member) { Writer::add(root, key.name, rules.*member); }, key.field);
  }
  for (const auto& feature : rules.features) {
    toml::table& table = *root["features"][feature.first].as_table();
    for (const FeatureKey& key : kFeatureKeys) {
      if (!key.is_stated(rules, feature.first)) continue;
      std::visit([&](auto member) { Writer::add(table, key.name, feature.second.*member); }, key.field);
    }
  }
  return root;
}

}  // namespace

std::string rules_as_text(const Rules& rules) {
  const toml::table root = tree_of(rules);
  std::ostringstream text;
  if (!root.empty()) text << root << '\n';
  return text.str();
}

Rules with_true_text(Rules rules) {
  Rules written = parse_rules(rules.text, rules.source);
  // A flag may say this beside a file, and saved answers record it by itself.
  if (!written.infer) written.infer = rules.infer;
  std::string text = rules_as_text(rules);
  if (text != rules_as_text(written)) rules.text = std::move(text);
  return rules;
}

}  // namespace elsewise
