#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <sstream>

#include "elsewise/report.h"
#include "report/terminal.h"
#include "space/rules/rule_errors.h"
#include "table/cell.h"

namespace elsewise {
namespace {

std::string quoted(const std::string& text) {
  std::ostringstream out;
  // Text that a terminal would obey is escaped whole.
  const auto flags = printable(text) == text ? toml::format_flags::allow_unicode_strings : toml::format_flags::none;
  out << toml::toml_formatter(toml::value<std::string>(text), flags);
  return out.str();
}

std::string list(std::span<const std::string> names) {
  std::vector<std::string> items(names.size());
  std::ranges::transform(names, items.begin(), quoted);
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string key(const std::string& name) {
  constexpr std::string_view kBare = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";
  return !name.empty() && name.find_first_not_of(kBare) == std::string::npos ? name : quoted(name);
}

/// TOML's integers end near 9e18, so a larger number needs an exponent.
std::string numeral(double value) { return std::abs(value) < 1e15 ? spell(value) : fmt::format("{:.16e}", value); }

std::string numerals(std::span<const double> values) {
  std::vector<std::string> items(values.size());
  std::ranges::transform(values, items.begin(), numeral);
  return fmt::format("[{}]", fmt::join(items, ", "));
}

/// A key has a suggestion or a template, never both, so that no key can be uncommented twice.
class StarterWriter {
 public:
  StarterWriter(std::ostream& out, const Suggestions& found)
      : out_(out), description_(found.description), found_(found), rules_(found.rules) {
    for (const OneHot& group : rules_.one_hot) grouped_.insert(group.columns.begin(), group.columns.end());
  }

  void write() {
    out_ << "## Rules for Elsewise. As it stands, this file restricts nothing. Its comments are of three kinds:\n"
            "##   \"#> \" starts a suggestion. Remove that mark to take it. They can be taken all together.\n"
            "##   \"## \" starts evidence, or a note. What holds in the data need not hold for a person: judge each.\n"
            "##   \"# \" starts a blank template, to uncomment and edit.\n"
            "## Check the result with `elsewise inspect --rules FILE`.\n";
    if (found_.target.empty())
      note("Directions are suggested only for one wanted outcome: `elsewise rules` takes a target.");
    for (const std::string& remark : found_.remarks) note(remark);
    write_top();
    write_relations();
    for (const auto& feature : description_.features) {
      if (!grouped_.contains(feature.name)) write_feature(feature);
    }
    write_link();
  }

 private:
  void note(std::string_view text) { out_ << "## " << printable(text) << '\n'; }
  void offer(std::string_view name, std::string_view value) { out_ << fmt::format("#> {} = {}\n", name, value); }
  void blank(std::string_view line) { out_ << "# " << line << '\n'; }
  void write_evidence(const std::string& path) {
    const auto lines = found_.evidence.find(path);
    if (lines == found_.evidence.end()) return;
    for (const std::string& line : lines->second) note(line);
  }

  void write_top() {
    out_ << "\n# max_changes = 3\n\n";
    if (rules_.scale == Scale::percentile) {
      note("Where outliers stretch a range, a change is almost free. In percentiles it is not.");
      write_evidence("scale");
      offer("scale", R"("percentile")");
    } else {
      blank(R"(scale = "range"  # or "mad", or "percentile")");
    }
    out_ << '\n';
    note("Features that never change. Or use `actionable` to list the only ones that may.");
    write_evidence("frozen");
    if (rules_.frozen.empty()) {
      blank("frozen = []");
    } else {
      offer("frozen", list(rules_.frozen));
    }
    if (rules_.together.empty()) return;
    std::vector<std::string> sets(rules_.together.size());
    std::ranges::transform(rules_.together, sets.begin(), list);
    out_ << '\n';
    write_evidence("together");
    offer("together", fmt::format("[{}]", fmt::join(sets, ", ")));
  }

  void write_relations() {
    if (!rules_.derived.empty()) out_ << "\n[derived]  # columns that follow others\n";
    for (const auto& [name, formula] : rules_.derived) {
      write_evidence("derived." + name);
      offer(key(name), quoted(formula));
    }
    for (std::size_t k = 0; k < rules_.one_hot.size(); ++k) {
      const OneHot& group = rules_.one_hot[k];
      open_block("one_hot", k);
      offer("name", quoted(group.name));
      offer("columns", list(group.columns));
      if (group.dropped) offer("dropped", quoted(*group.dropped));
    }
    for (std::size_t k = 0; k < rules_.requirements.size(); ++k) {
      const Condition& condition = rules_.requirements[k];
      open_block("require", k);
      if (!condition.when.empty()) offer("if", quoted(condition.when));
      offer("that", quoted(condition.that));
    }
  }

  void open_block(const std::string& name, std::size_t place) {
    out_ << '\n';
    write_evidence(entry(name, place));
    out_ << fmt::format("#> [[{}]]\n", name);
  }

  void write_feature(const Description::Feature& feature) {
    const auto given = rules_.features.find(feature.name);
    const FeatureRules rules = given == rules_.features.end() ? FeatureRules{} : given->second;
    const bool is_category = feature.type == FeatureType::category;
    const bool is_derived = rules_.derived.contains(feature.name);
    out_ << fmt::format("\n[features.{}]  # {}\n", key(feature.name),
                        is_category ? "a category"
                                    : fmt::format("{}, {} to {} in the data",
                                                  feature.type == FeatureType::whole ? "whole numbers" : "numbers",
                                                  feature.low, feature.high));
    write_suggestions(feature.name, rules);
    if (is_category) {
      out_ << fmt::format("# allowed = {0}\n# order = {0}  # lowest first\n", list(feature.levels));
      blank(R"(direction = "up"  # needs order)");
    } else {
      if (rules.direction == Direction::any) blank(R"(direction = "up")");
      out_ << fmt::format("# min = {}\n# max = {}\n", feature.low, feature.high)
           << "# max_increase = \"25%\"\n# max_decrease = \"25%\"\n";
      if (!is_derived && !rules.multiple_of && rules.values.empty()) blank("step = 1");
      blank(R"(unit = ""  # for sentences)");
    }
    if (!is_derived) blank("cost = 1.0");
    blank(fmt::format("label = {}  # for sentences", quoted(feature.name)));
  }

  void write_suggestions(const std::string& feature, const FeatureRules& rules) {
    const auto add = [&](std::string_view name, std::string_view value) {
      write_evidence(fmt::format("features.{}.{}", feature, name));
      offer(name, value);
    };
    constexpr std::array kTypes{"number", "whole", "category"};
    if (rules.type) add("type", quoted(kTypes.at(static_cast<std::size_t>(*rules.type))));
    if (!rules.special.empty()) add("special", numerals(rules.special));
    if (!rules.values.empty()) add("values", numerals(rules.values));
    if (rules.multiple_of) add("multiple_of", numeral(*rules.multiple_of));
    if (rules.direction != Direction::any) add("direction", quoted(rules.direction == Direction::up ? "up" : "down"));
  }

  void write_link() {
    std::vector<std::string> numbers = description_.numbers();
    std::erase_if(numbers,
                  [&](const std::string& name) { return grouped_.contains(name) || rules_.derived.contains(name); });
    if (numbers.size() < 2) return;
    out_ << "\n## A link joins numbers. This one lets the first rise no more than the second.\n"
         << fmt::format("# [[link]]\n# on = \"changes\"\n# terms = {{ {} = 1, {} = -1 }}\n# max = 0\n", key(numbers[0]),
                        key(numbers[1]));
  }

  std::ostream& out_;
  const Description& description_;
  const Suggestions& found_;
  const Rules& rules_;
  std::set<std::string> grouped_;
};

}  // namespace

void write_starter_rules(std::ostream& out, const Suggestions& suggestions) { StarterWriter(out, suggestions).write(); }

void write_starter_rules(std::ostream& out, const Description& description) {
  write_starter_rules(out, Suggestions{description});
}

}  // namespace elsewise
