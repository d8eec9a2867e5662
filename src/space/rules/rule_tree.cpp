#include "space/rules/rule_tree.h"

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <limits>
#include <set>
#include <utility>

#include "space/rules/rule_errors.h"
#include "table/cell.h"
#include "table/limits.h"
#include "table/number_reader.h"

namespace elsewise {
namespace {

/// A value in the tree, and its dotted path.
struct Entry {
  const RuleValue& node;
  std::string path;

  /// Null if the value is of another type.
  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&node.value);
  }
  /// Empty if the value is not text.
  [[nodiscard]] std::string_view text() const {
    const auto* given = as<std::string>();
    return given != nullptr ? *given : std::string_view();
  }
  /// The words that fit where the value was written: in a file, or in a program.
  [[nodiscard]] std::string_view worded(std::string_view in_file, std::string_view in_program) const {
    return node.line > 0 ? in_file : in_program;
  }
};
using Reader = std::function<void(const Entry&)>;

bool is_outermost(std::string_view key) {
  return key == "frozen" || key == "actionable" || key == "max_changes" || key == "scale" || key == "together";
}

class RulesReader {
 public:
  explicit RulesReader(std::string source) { rules_.source = std::move(source); }

  Rules read(const RuleValue& root) {
    read_keys({root, ""},
              {{"max_changes", [&](const Entry& e) { rules_.max_changes = whole(e); }},
               {"frozen", [&](const Entry& e) { rules_.frozen = names(e); }},
               {"actionable", [&](const Entry& e) { rules_.actionable = names(e); }},
               {"scale",
                [&](const Entry& e) {
                  rules_.scale = word<Scale>(e, {"range", "mad", "percentile"});
                }},
               {"features",
                [&](const Entry& e) {
                  for (const auto& [name, feature] : members(e)) rules_.features[name] = read_feature(feature);
                }},
               {"one_hot",
                [&](const Entry& e) {
                  for (const auto& group : items(e, e.worded("tables written as [[one_hot]]", "a list of dicts")))
                    read_group(group);
                }},
               {"derived",
                [&](const Entry& e) {
                  for (const auto& [name, formula] : members(e)) rules_.derived[name] = expression(formula);
                }},
               {"require", [&](const Entry& e) { rules_.requirements = conditions(e); }},
               {"policy", [&](const Entry& e) { rules_.policies = conditions(e); }},
               {"together",
                [&](const Entry& e) {
                  constexpr std::string_view kSets = R"(lists in a list, such as [["a", "b"]])";
                  for (const auto& set : items(e, kSets)) {
                    if (set.as<RuleValue::List>() == nullptr) expected(e, kSets);
                    rules_.together.push_back(names(set));
                  }
                }},
               {"link", [&](const Entry& e) {
                  for (const auto& link : items(e, e.worded("tables written as [[link]]", "a list of dicts")))
                    read_link(link);
                }}});
    return std::move(rules_);
  }

 private:
  FeatureRules read_feature(const Entry& table) {
    FeatureRules f;
    read_keys(table, {{"type",
                       [&](const Entry& e) {
                         f.type = word<FeatureType>(e, {"number", "whole", "category"});
                       }},
                      {"direction",
                       [&](const Entry& e) {
                         f.direction = word<Direction>(e, {"any", "up", "down"});
                       }},
                      {"label", [&](const Entry& e) { f.label = name(e); }},
                      {"unit", [&](const Entry& e) { f.unit = name(e); }},
                      {"cost", [&](const Entry& e) { f.cost = cost(e); }},
                      {"max_increase", [&](const Entry& e) { f.max_increase = amount(e); }},
                      {"max_decrease", [&](const Entry& e) { f.max_decrease = amount(e); }},
                      {"min", [&](const Entry& e) { f.min = number(e); }},
                      {"max", [&](const Entry& e) { f.max = number(e); }},
                      {"step", [&](const Entry& e) { f.step = number(e); }},
                      {"multiple_of", [&](const Entry& e) { f.multiple_of = number(e); }},
                      {"values",
                       [&](const Entry& e) {
                         for (const auto& value : items(e, "a list of numbers")) f.values.push_back(number(value));
                         if (f.values.empty()) expected(e, "at least one number");
                       }},
                      {"levels",
                       [&](const Entry& e) {
                         for (const auto& [level, words] : members(e)) f.levels[level] = name(words);
                       }},
                      {"special",
                       [&](const Entry& e) {
                         for (const auto& code : items(e, "a list of numbers")) f.special.push_back(number(code));
                         check(e, limits::kSpecialCodes, f.special.size());
                       }},
                      {"order",
                       [&](const Entry& e) {
                         f.order = names(e);
                         if (f.order.empty()) expected(e, "every level, lowest first");
                       }},
                      {"allowed", [&](const Entry& e) { f.allowed = names(e); }},
                      {"moves", [&](const Entry& e) {
                         f.moves.emplace();
                         for (const auto& [from, to] : members(e)) (*f.moves)[from] = names(to);
                       }}});
    return f;
  }

  void read_group(const Entry& table) {
    OneHot& group = rules_.one_hot.emplace_back();
    check(table, limits::kGroups, rules_.one_hot.size());
    read_keys(table, {{"name", [&](const Entry& e) { group.name = name(e); }},
                      {"columns", [&](const Entry& e) { group.columns = names(e); }},
                      {"dropped", [&](const Entry& e) { group.dropped = name(e); }}});
  }

  void read_link(const Entry& table) {
    Link& link = rules_.links.emplace_back();
    read_keys(table, {{"on",
                       [&](const Entry& e) {
                         link.on_changes = word<bool>(e, {"values", "changes"});
                       }},
                      {"min", [&](const Entry& e) { link.min = number(e); }},
                      {"max", [&](const Entry& e) { link.max = number(e); }},
                      {"terms", [&](const Entry& e) {
                         for (const auto& [feature, factor] : members(e)) link.terms[feature] = number(factor);
                       }}});
  }

  std::vector<Condition> conditions(const Entry& list) {
    const std::string tables = fmt::format("tables written as [[{}]]", list.path);
    std::vector<Condition> all;
    for (const auto& table : items(list, list.worded(tables, "a list of dicts"))) {
      Condition& condition = all.emplace_back();
      read_keys(table, {{"that", [&](const Entry& e) { condition.that = expression(e); }},
                        {"if", [&](const Entry& e) { condition.when = expression(e); }},
                        {"label", [&](const Entry& e) { condition.label = name(e); }}});
    }
    return all;
  }

  std::string expression(const Entry& e) {
    if (e.as<std::string>() == nullptr && is_outermost(e.path.substr(e.path.find('.') + 1))) refuse_misplaced(e);
    if (trim(e.text()).empty()) expected(e, "an expression in quotes");
    if (e.node.text_start > 0) rules_.text_starts[e.path] = e.node.text_start;
    return std::string(e.text());
  }

  void read_keys(const Entry& table, const std::vector<std::pair<std::string, Reader>>& readers) {
    std::vector<std::string> keys;
    keys.reserve(readers.size());
    for (const auto& reader : readers) keys.push_back(reader.first);
    std::set<std::size_t> given;
    for (const auto& [key, value] : members(table)) {
      if (!table.path.empty() && is_outermost(key)) refuse_misplaced(value);
      const std::size_t known = rule_name(rules_, value.path, key, keys, "a known key");
      if (!given.insert(known).second) refuse_rule(rules_, value.path, "this key is given twice");
      if (value.as<RuleValue::Absent>() != nullptr) continue;
      // A key that is given its default is known by its line, which is 0 outside a file.
      rules_.lines.try_emplace(table.path + (table.path.empty() ? "" : ".") + keys[known], value.node.line);
      readers[known].second(value);
    }
  }

  Entry remember(const RuleValue& node, std::string path) {
    if (node.line > 0) rules_.lines[path] = node.line;
    return {node, std::move(path)};
  }

  std::vector<std::pair<std::string, Entry>> members(const Entry& e) {
    const auto* given = e.as<RuleValue::Members>();
    if (given == nullptr) expected(e, e.worded("a table of keys and values", "a dict"));
    std::vector<std::pair<std::string, Entry>> all;
    for (const auto& [key, value] : *given) {
      check(e, limits::kKeyBytes, key.size());
      all.emplace_back(key, remember(value, fmt::format("{}{}{}", e.path, e.path.empty() ? "" : ".", key)));
    }
    return all;
  }

  std::vector<Entry> items(const Entry& e, std::string_view what) {
    const auto* given = e.as<RuleValue::List>();
    if (given == nullptr) expected(e, what);
    std::vector<Entry> all;
    for (const auto& item : *given) all.push_back(remember(item, entry(e.path, all.size())));
    return all;
  }

  void check(const Entry& e, const Limit& limit, std::size_t count) const {
    at_place(e.path.empty() ? rules_.source : rules_.source + ": " + e.path, [&] { limit.check(count); });
  }

  [[noreturn]] void refuse_misplaced(const Entry& e) const {
    refuse_rule(rules_, e.path,
                e.worded("this key belongs at the top of the file, before any [table]",
                         "this key belongs in the outermost dict"));
  }

  [[noreturn]] void expected(const Entry& e, std::string_view what) const {
    refuse_rule(rules_, e.path, fmt::format("expected {}", what));
  }

  [[nodiscard]] double number(const Entry& e) const {
    if (const auto* given = e.as<double>()) return *given;
    const auto value = NumberReader().read(e.text());
    if (!value) expected(e, "a number");
    return *value;
  }

  [[nodiscard]] int whole(const Entry& e) const {
    const double value = number(e);
    if (value != std::floor(value) || std::abs(value) > std::numeric_limits<int>::max()) expected(e, "a whole number");
    return static_cast<int>(value);
  }

  [[nodiscard]] std::string name(const Entry& e) const {
    if (const auto* text = e.as<std::string>()) return *text;
    if (const auto* truth = e.as<bool>()) return *truth ? "true" : "false";
    if (e.as<double>() == nullptr) expected(e, "a name in quotes");
    return spell(number(e));
  }

  std::vector<std::string> names(const Entry& e) {
    std::vector<std::string> all;
    for (const auto& item : items(e, R"(a list, such as ["a", "b"])")) all.push_back(name(item));
    return all;
  }

  /// `words` are in the order of the type's values.
  template <class T>
  [[nodiscard]] T word(const Entry& e, const std::vector<std::string>& words) const {
    return static_cast<T>(rule_name(rules_, e.path, name(e), words, "one of " + quoted_list(words)));
  }

  [[nodiscard]] Amount amount(const Entry& e) const {
    if (e.as<double>() != nullptr) return {number(e), false};
    const std::string_view text = trim(e.text());
    const bool is_percent = text.ends_with('%');
    const auto value = NumberReader().read(text.substr(0, text.size() - (is_percent ? 1 : 0)));
    if (!value) expected(e, "a number, or a percentage such as \"30%\"");
    return {*value, is_percent};
  }

  Cost cost(const Entry& e) {
    if (e.as<RuleValue::Members>() == nullptr) return {number(e), number(e)};
    Cost both;
    read_keys(e, {{"up", [&](const Entry& up) { both.up = number(up); }},
                  {"down", [&](const Entry& down) { both.down = number(down); }}});
    return both;
  }

  Rules rules_;
};

}  // namespace

Rules read_rule_tree(const RuleValue& root, std::string source) { return RulesReader(std::move(source)).read(root); }

}  // namespace elsewise
