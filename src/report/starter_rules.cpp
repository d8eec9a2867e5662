#include "report/starter_rules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <sstream>
#include <utility>

#include "elsewise/error.h"
#include "elsewise/report.h"
#include "report/cautions.h"
#include "report/terminal.h"
#include "space/rules/inferred.h"
#include "space/rules/keys.h"
#include "space/rules/rules_text.h"
#include "table/cell.h"
#include "table/names.h"

namespace elsewise {
namespace {

/// Where a long list is broken.
constexpr std::size_t kLineWidth = 110;

std::string quoted(const std::string& text) {
  std::ostringstream out;
  // Text that a terminal would obey is escaped whole.
  const auto flags = printable(text) == text ? toml::format_flags::allow_unicode_strings : toml::format_flags::none;
  out << toml::toml_formatter(toml::value<std::string>(text), flags);
  return out.str();
}

std::string key(const std::string& name) {
  constexpr std::string_view kBare = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";
  return !name.empty() && name.find_first_not_of(kBare) == std::string::npos ? name : quoted(name);
}

/// TOML's integers end near 9e18, so a larger number needs an exponent.
std::string numeral(double value) { return std::abs(value) < 1e15 ? spell(value) : fmt::format("{:.16e}", value); }

/// The keys of a table: those of a feature in their usual order, and "if" before "that".
std::vector<std::string> keys_of(const toml::table& table) {
  std::vector<std::string> keys;
  for (const auto& member : table) keys.emplace_back(member.first.str());
  std::ranges::stable_sort(
      keys, {}, [](const std::string& name) { return std::ranges::find(kFeatureKeys, name, &FeatureKey::name); });
  return keys;
}

std::string on_one_line(const toml::node& node) {
  std::vector<std::string> parts;
  if (const auto* table = node.as_table()) {
    for (const std::string& name : keys_of(*table)) parts.push_back(key(name) + " = " + on_one_line(table->at(name)));
    return parts.empty() ? "{}" : fmt::format("{{ {} }}", fmt::join(parts, ", "));
  }
  if (const auto* items = node.as_array()) {
    for (const toml::node& item : *items) parts.push_back(on_one_line(item));
    return fmt::format("[{}]", fmt::join(parts, ", "));
  }
  if (const auto* text = node.as_string()) return quoted(text->get());
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  return numeral(node.value_or(0.0));
}

bool may_be_asked(const Description::Feature& feature, const Rules& in_force) {
  return !feature.is_frozen && !feature.is_derived && !in_force.inferred.contains(mark_of("frozen", feature.name));
}

class StarterWriter {
 public:
  StarterWriter(std::ostream& out, const Description& description, Rules rules)
      : out_(out), description_(description), rules_(std::move(rules)), tree_(toml::parse(rules_as_text(rules_))) {}

  void write() {
    out_ << "infer = false\n";
    for (const std::string name : {"outcome", "numbers", "footer", "max_changes", "overshoot", "scale"}) {
      if (tree_.contains(name)) write_line(name + " = " + on_one_line(tree_.at(name)), evidence(name));
    }
    write_actionable();
    write_list("one_hot", [&](std::size_t k) { return mark_of("one_hot", rules_.one_hot[k].name); });
    write_list("together", [&](std::size_t k) { return mark_of(rules_.together[k]); });
    write_list("require", [&](std::size_t k) { return mark_of("require", rules_.requirements[k].that); });
    for (const std::string name : {"policy", "link"}) write_list(name, [](std::size_t /*k*/) { return std::string(); });
    if (!rules_.derived.empty()) out_ << "\n[derived]\n";
    for (const auto& [name, formula] : rules_.derived)
      write_line(key(name) + " = " + quoted(formula), evidence(mark_of("derived", name)));
    write_features();
    if (!rules_.reasons.empty()) out_ << "\n[reasons]\n";
    for (const auto& named : rules_.reasons)
      write_line(key(named.first) + " = " + on_one_line(*tree_["reasons"][named.first].node()), "");
  }

 private:
  [[nodiscard]] std::string evidence(const std::string& mark) const {
    const auto found = rules_.inferred.find(mark);
    return found == rules_.inferred.end() ? "" : printable(found->second);
  }

  void write_line(const std::string& line, const std::string& comment) {
    out_ << line << (comment.empty() ? "" : "  # " + comment) << '\n';
  }

  void write_actionable() {
    std::string line = "actionable = [";
    std::string frozen;
    out_ << "\n# Only these may change.\n";
    for (const Description::Feature& feature : description_.features) {
      const std::string why = evidence(mark_of("frozen", feature.name));
      if (!why.empty()) frozen += fmt::format("# Not {}: {}.\n", printable(feature.name), why);
      if (!may_be_asked(feature, rules_)) continue;
      if (!line.ends_with('[')) line += ", ";
      if (!line.ends_with('[') && line.size() + feature.name.size() > kLineWidth) {
        line.back() = '\n';
        out_ << std::exchange(line, "  ");
      }
      line += quoted(feature.name);
    }
    out_ << line << "]\n" << frozen;
  }

  void write_list(const std::string& name, const std::function<std::string(std::size_t)>& mark) {
    const toml::array* items = tree_[name].as_array();
    if (items == nullptr || items->empty()) return;
    out_ << fmt::format("\n{} = [\n", name);
    for (std::size_t k = 0; k < items->size(); ++k)
      write_line("  " + on_one_line(items->at(k)) + ",", evidence(mark(k)));
    out_ << "]\n";
  }

  /// Any feature may be a reason in a letter, so each has a label to fill in.
  void write_features() {
    out_
        << "\n[features]  # digits: a changed number is round.\n"
        << "# fill: advice may ask for an empty cell's value. Remove it where the person cannot supply one.\n"
        << "# For letters, fill in each label, as \"the monthly income\", and add unit, percent, decimals or levels.\n";
    for (const Description::Feature& feature : description_.features) {
      const toml::table* given = tree_["features"][feature.name].as_table();
      toml::table own = given == nullptr ? toml::table() : *given;
      own.insert("label", "");
      std::vector<std::string> reasons;
      reasons.reserve(kFeatureKeys.size() + 1);
      if (feature.type != FeatureType::category && may_be_asked(feature, rules_) && !own.contains("direction"))
        reasons.emplace_back(R"(letters need a direction: "up", "down" or "any")");
      for (const FeatureKey& each : kFeatureKeys) reasons.push_back(evidence(mark_of_feature(feature.name, each.name)));
      std::erase(reasons, "");
      write_line(key(feature.name) + " = " + on_one_line(own), fmt::format("{}", fmt::join(reasons, "; ")));
    }
  }

  std::ostream& out_;
  const Description& description_;
  Rules rules_;
  toml::table tree_;
};

}  // namespace

void require_rules_for_letters(const Description& description, const Options& options) {
  const Rules stated = by_origin(description.rules).stated;
  Rules in_force = rules_in_force(description, options).begin()->second;
  std::vector<std::string> listed;
  std::vector<std::string> directions;
  for (const Description::Feature& feature : description.features) {
    // An inferred formula does not hold for every row, so a number that is listed needs a direction in spite of one.
    const bool is_listed = stated.actionable && feature.is_derived && !stated.derived.contains(feature.name) &&
                           find_name(feature.name, *stated.actionable);
    if (!is_listed && !may_be_asked(feature, in_force)) continue;
    listed.push_back(quoted(feature.name));
    const FeatureKey& direction = *std::ranges::find(kFeatureKeys, "direction", &FeatureKey::name);
    if (feature.type == FeatureType::category || direction.is_stated(stated, feature.name)) continue;
    const Direction trend = in_force.features[feature.name].direction;
    const std::string line = "direction = " + (trend == Direction::any ? "?" : quoted(word_for(trend)));
    // TOML lets no table be opened twice.
    directions.push_back(stated.features.contains(feature.name)
                             ? fmt::format("{} beside the other keys of {}", line, key(feature.name))
                             : fmt::format("[features.{}] {}", key(feature.name), line));
  }
  if (stated.actionable && directions.empty()) return;
  std::string message = stated.source + ": letters need rules that say what an applicant may be asked to change.";
  if (!stated.actionable) {
    message += fmt::format(" Check this list, and put it at the top of the rules{}: actionable = [{}]",
                           stated.frozen.empty() ? "" : ", in place of `frozen`", fmt::join(listed, ", "));
  }
  if (!directions.empty()) {
    message +=
        fmt::format(R"({} Give each number in `actionable` a direction, "up", "down" or "any". Check and add: {})",
                    stated.actionable ? "" : ".", fmt::join(directions, "; "));
  }
  throw InputError(message);
}

void write_starter_rules(std::ostream& out, const Description& description, const Options& options) {
  std::map<std::string, Rules> all = rules_in_force(description, options);
  // The two classes of "opposite" cannot share directions.
  if (all.size() > 1) all = rules_in_force(description, {});
  auto& [target, rules] = *all.begin();
  out << (target.empty()
              ? "# Rules for no one target, so without directions and overshoot. Name a target to get those.\n"
              : fmt::format("# Rules for the target {}.\n", quoted(target)))
      << "# Review each: what holds in the data, or pleases the model, need not be good advice for a person.\n";
  StarterWriter(out, description, std::move(rules)).write();
}

}  // namespace elsewise
