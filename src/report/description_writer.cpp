#include <fmt/format.h>
#include <fmt/ranges.h>

#include "elsewise/report.h"
#include "report/cautions.h"
#include "report/terminal.h"
#include "space/rules/inferred.h"
#include "space/rules/keys.h"
#include "space/rules/rule_errors.h"
#include "table/cell.h"
#include "table/names.h"

namespace elsewise {
namespace {

std::string text_of(const std::string& text) { return text; }
std::string text_of(double value) { return fmt::format("{}", value); }
std::string text_of(int value) { return std::to_string(value); }
std::string text_of(bool value) { return value ? "yes" : "no"; }
std::string text_of(FeatureType type) { return word_for(type); }
std::string text_of(Direction direction) { return word_for(direction); }
std::string text_of(const Amount& limit) { return fmt::format("{}{}", limit.value, limit.percent ? "%" : ""); }
std::string text_of(const std::vector<double>& values) { return fmt::format("{}", fmt::join(values, ", ")); }
std::string text_of(const Names& order) { return fmt::format("\"{}\"", fmt::join(order, "\" < \"")); }
std::string text_of(const std::optional<Names>& levels) { return quoted_list(levels.value_or(Names{})); }

std::string text_of(const Cost& cost) {
  return cost.up == cost.down ? text_of(cost.up) : fmt::format("{} up and {} down", cost.up, cost.down);
}

std::string text_of(const std::map<std::string, std::string>& levels) {
  Names parts;
  for (const auto& [level, words] : levels) parts.push_back(fmt::format(R"("{}" reads "{}")", level, words));
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string text_of(const std::map<std::string, Names>& moves) {
  std::string text;
  for (const auto& [from, to] : moves) text += fmt::format("\"{}\" may become {}; ", from, quoted_list(to));
  return text;
}

template <class T>
std::string text_of(const std::optional<T>& value) {
  return value ? text_of(*value) : "";
}

std::string marked(const Rules& rules, const std::string& mark, const std::string& text) {
  return rules.inferred.contains(mark) ? text + " (inferred)" : text;
}

std::vector<std::string> phrases(const Rules& in_force, const Description::Feature& feature) {
  std::vector<std::string> all;
  const auto why = in_force.inferred.find(mark_of("frozen", feature.name));
  if (why != in_force.inferred.end()) {
    all.push_back(fmt::format("frozen (inferred: {})", why->second));
  } else if (feature.is_frozen) {
    all.emplace_back("frozen");
  }
  if (!in_force.features.contains(feature.name)) return all;
  const FeatureRules& rules = in_force.features.at(feature.name);
  for (const FeatureKey& key : kFeatureKeys) {
    if (key.phrase.empty() || !key.is_given(rules)) continue;
    const std::string value = std::visit([&](auto member) { return text_of(rules.*member); }, key.field);
    all.push_back(
        marked(in_force, mark_of_feature(feature.name, key.name), fmt::format(fmt::runtime(key.phrase), value)));
  }
  return all;
}

std::string sentence(const Link& link) {
  std::string text = link.min ? fmt::format("{} <=", *link.min) : "";
  for (const auto& [feature, factor] : link.terms) {
    text += fmt::format("{}{:+} x {}{}", text.empty() ? "" : " ", factor, link.on_changes ? "change in " : "", feature);
  }
  return link.max ? fmt::format("{} <= {}", text, *link.max) : text;
}

/// An expression may be written on several lines.
std::string on_one_line(std::string_view expression) {
  return fmt::to_string(fmt::join(split_trimmed(expression, '\n'), " "));
}

/// Each is numbered as notes name it where it has no label.
void add_condition_lines(std::vector<std::vector<std::string>>& lines, const Rules& rules, std::string_view key,
                         std::span<const Condition> conditions) {
  for (std::size_t k = 0; k < conditions.size(); ++k) {
    const auto& [that, when, label] = conditions[k];
    std::string text = on_one_line(that);
    if (!when.empty()) text = fmt::format("if {}, then {}", on_one_line(when), text);
    if (!label.empty()) text += fmt::format("; called \"{}\"", label);
    lines.push_back({entry(key, k), marked(rules, mark_of(key, that), text)});
  }
}

std::vector<std::vector<std::string>> rule_lines(const Description& description, const Rules& rules) {
  std::vector<std::vector<std::string>> lines;
  if (rules.max_changes) lines.push_back({"max_changes", std::to_string(*rules.max_changes)});
  if (rules.scale == Scale::mad) lines.push_back({"scale", "median absolute deviation"});
  if (rules.scale == Scale::percentile) lines.push_back({"scale", marked(rules, "scale", "percentiles")});
  if (rules.overshoot) lines.push_back({"overshoot", marked(rules, "overshoot", text_of(rules.overshoot))});
  if (!rules.outcome.empty()) lines.push_back({"outcome", rules.outcome});
  if (!rules.numbers.empty()) lines.push_back({"numbers", rules.numbers});
  if (!rules.footer.empty()) lines.push_back({"footer", rules.footer});
  for (const OneHot& group : rules.one_hot)
    lines.push_back(
        {"one_hot", marked(rules, mark_of("one_hot", group.name), group.name + ": " + quoted_list(group.columns))});
  for (const auto& feature : description.features) {
    const std::vector<std::string> all = phrases(rules, feature);
    if (!all.empty()) lines.push_back({feature.name, fmt::format("{}", fmt::join(all, "; "))});
  }
  for (const Link& link : rules.links) lines.push_back({"link", sentence(link)});
  for (const auto& members : rules.together)
    lines.push_back({"together", marked(rules, mark_of(members), fmt::format("\"{}\"", fmt::join(members, "\", \"")))});
  for (const auto& [name, formula] : rules.derived)
    lines.push_back({"derived", marked(rules, mark_of("derived", name), name + " = " + on_one_line(formula))});
  add_condition_lines(lines, rules, "require", rules.requirements);
  add_condition_lines(lines, rules, "policy", rules.policies);
  for (const auto& [name, reason] : rules.reasons) {
    std::string text = reason.features.empty() ? name : name + ": " + quoted_list(reason.features);
    if (!reason.code.empty()) text += "; code " + reason.code;
    if (!reason.text.empty()) text += fmt::format("; called \"{}\"", reason.text);
    if (!reason.text_below.empty()) text += fmt::format("; below the reference \"{}\"", reason.text_below);
    if (!reason.text_above.empty()) text += fmt::format("; above the reference \"{}\"", reason.text_above);
    lines.push_back({"reason", text});
  }
  if (lines.empty()) lines.push_back({"none"});
  return lines;
}

}  // namespace

void write_description(std::ostream& out, const Description& description, const Options& options) {
  const std::map<std::string, Rules> in_force = rules_in_force(description, options);
  out << fmt::format("Data\n  {} rows, {} of them distinct\n\nFeatures\n", description.rows, description.distinct_rows);
  std::vector<std::vector<std::string>> lines;
  lines.reserve(description.features.size());
  for (const auto& feature : description.features) {
    lines.push_back({feature.name,
                     fmt::format("{}{}{}", word_for(feature.type), feature.is_derived ? ", derived" : "",
                                 feature.is_read ? "" : ", not read by the model"),
                     feature.type == FeatureType::category ? fmt::format("\"{}\"", fmt::join(feature.levels, "\", \""))
                                                           : fmt::format("{} to {}", feature.low, feature.high)});
  }
  write_aligned(out, "  ", lines);
  out << "\nClasses\n  "
      << (description.classes.empty() ? "none: the model gives a value" : printable(quoted_list(description.classes)))
      << "\n\nLayers\n";
  for (const auto& layer : description.layers) out << "  " << printable(layer) << '\n';
  lines.clear();
  for (std::size_t c = 0; c < description.maps.size(); ++c)
    lines.push_back({description.columns[c], description.maps[c]});
  if (!lines.empty()) out << "\nInputs\n";
  write_aligned(out, "  ", lines);
  lines.clear();
  for (const auto& other : description.others) {
    lines.push_back({other.name, other.is_todays ? "decides today" : "may decide later",
                     other.target.empty() ? "" : "target " + other.target,
                     other.threshold ? fmt::format("threshold {}", *other.threshold) : ""});
  }
  if (!lines.empty()) out << "\nOther models\n";
  write_aligned(out, "  ", lines);
  out << "\nProofs\n  "
      << (description.obstacle.empty() ? "on offer" : "not on offer: " + printable(description.obstacle)) << '\n';
  for (const auto& [target, rules] : in_force) {
    out << "\nRules" << (target.empty() ? "" : " for the target " + printable(target)) << '\n';
    write_aligned(out, "  ", rule_lines(description, rules));
    if (target.empty() && rules.infer != false)
      out << "  Name a target to see the directions and the overshoot that are inferred for it.\n";
  }
}

}  // namespace elsewise
