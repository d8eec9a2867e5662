#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "elsewise/report.h"
#include "report/terminal.h"
#include "space/rules/rule_errors.h"
#include "table/cell.h"
#include "table/names.h"

namespace elsewise {
namespace {

std::string amount(const Amount& limit) { return fmt::format("{}{}", limit.value, limit.percent ? "%" : ""); }

std::vector<std::string> phrases(const FeatureRules& rules) {
  std::vector<std::string> all;
  if (!rules.label.empty()) all.push_back(fmt::format("called \"{}\"", rules.label));
  if (!rules.unit.empty()) all.push_back("in " + rules.unit);
  if (!rules.order.empty()) all.push_back(fmt::format("order \"{}\"", fmt::join(rules.order, "\" < \"")));
  if (rules.direction != Direction::any) all.emplace_back(rules.direction == Direction::up ? "only up" : "only down");
  if (rules.min) all.push_back(fmt::format("at least {}", *rules.min));
  if (rules.max) all.push_back(fmt::format("at most {}", *rules.max));
  if (rules.max_increase) all.push_back("up by at most " + amount(*rules.max_increase));
  if (rules.max_decrease) all.push_back("down by at most " + amount(*rules.max_decrease));
  if (rules.step) all.push_back(fmt::format("in steps of {}", *rules.step));
  if (rules.multiple_of) all.push_back(fmt::format("a multiple of {}", *rules.multiple_of));
  if (!rules.values.empty()) all.push_back(fmt::format("one of {}", fmt::join(rules.values, ", ")));
  for (const auto& [level, words] : rules.levels) all.push_back(fmt::format(R"("{}" reads "{}")", level, words));
  if (!rules.special.empty()) all.push_back(fmt::format("special codes {}", fmt::join(rules.special, ", ")));
  if (rules.allowed) all.push_back("may become " + quoted_list(*rules.allowed));
  if (rules.moves) {
    for (const auto& [from, to] : *rules.moves)
      all.push_back(fmt::format("\"{}\" may become {}", from, quoted_list(to)));
    all.emplace_back("any other level stays");
  }
  if (rules.cost.up != rules.cost.down) {
    all.push_back(fmt::format("cost {} up and {} down", rules.cost.up, rules.cost.down));
  } else if (rules.cost.up != 1) {
    all.push_back(fmt::format("cost {}", rules.cost.up));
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
  std::vector<std::string_view> lines;
  while (!expression.empty()) {
    const std::size_t end = std::min(expression.find('\n'), expression.size() - 1) + 1;
    const std::string_view text = trim(expression.substr(0, end));
    if (!text.empty()) lines.push_back(text);
    expression.remove_prefix(end);
  }
  return fmt::format("{}", fmt::join(lines, " "));
}

/// Each is numbered as notes name it where it has no label.
void add_condition_lines(std::vector<std::vector<std::string>>& lines, std::string_view key,
                         std::span<const Condition> conditions) {
  for (std::size_t k = 0; k < conditions.size(); ++k) {
    const auto& [that, when, label] = conditions[k];
    std::string text = on_one_line(that);
    if (!when.empty()) text = fmt::format("if {}, then {}", on_one_line(when), text);
    if (!label.empty()) text += fmt::format("; called \"{}\"", label);
    lines.push_back({entry(key, k), text});
  }
}

std::vector<std::vector<std::string>> rule_lines(const Description& description) {
  const Rules& rules = description.rules;
  std::vector<std::vector<std::string>> lines;
  if (rules.max_changes) lines.push_back({"max_changes", std::to_string(*rules.max_changes)});
  if (rules.scale == Scale::mad) lines.push_back({"scale", "median absolute deviation"});
  if (rules.scale == Scale::percentile) lines.push_back({"scale", "percentiles"});
  for (const OneHot& group : rules.one_hot)
    lines.push_back({"one_hot", group.name + ": " + quoted_list(group.columns)});
  for (const auto& feature : description.features) {
    const auto found = rules.features.find(feature.name);
    auto all = found == rules.features.end() ? std::vector<std::string>{} : phrases(found->second);
    if (feature.is_frozen) all.insert(all.begin(), "frozen");
    if (!all.empty()) lines.push_back({feature.name, fmt::format("{}", fmt::join(all, "; "))});
  }
  for (const Link& link : rules.links) lines.push_back({"link", sentence(link)});
  for (const auto& members : rules.together)
    lines.push_back({"together", fmt::format("\"{}\"", fmt::join(members, "\", \""))});
  for (const auto& [name, formula] : rules.derived) lines.push_back({"derived", name + " = " + on_one_line(formula)});
  add_condition_lines(lines, "require", rules.requirements);
  add_condition_lines(lines, "policy", rules.policies);
  if (lines.empty()) lines.push_back({"none"});
  return lines;
}

}  // namespace

void write_description(std::ostream& out, const Description& description) {
  constexpr std::array kTypes{"number", "whole", "category"};
  out << fmt::format("Data\n  {} rows, {} of them distinct\n\nFeatures\n", description.rows, description.distinct_rows);
  std::vector<std::vector<std::string>> lines;
  lines.reserve(description.features.size());
  for (const auto& feature : description.features) {
    lines.push_back(
        {feature.name,
         fmt::format("{}{}{}", kTypes.at(static_cast<std::size_t>(feature.type)), feature.is_derived ? ", derived" : "",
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
  out << "\nRules\n";
  write_aligned(out, "  ", rule_lines(description));
}

}  // namespace elsewise
