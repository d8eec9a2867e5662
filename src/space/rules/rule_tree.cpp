#include "space/rules/rule_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <set>
#include <type_traits>
#include <utility>

#include "space/rules/keys.h"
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

bool is_outermost(std::string_view name) {
  return std::ranges::any_of(kRulesKeys, [&](const RulesKey& key) { return key.name == name && !key.opens_tables; });
}

/// Each `take` reads an entry into a field of one type.
class RulesReader {
 public:
  explicit RulesReader(std::string source) { rules_.source = std::move(source); }

  Rules read(const RuleValue& root) {
    std::vector<std::pair<std::string, Reader>> readers;
    readers.reserve(kRulesKeys.size());
    for (const RulesKey& key : kRulesKeys) {
      readers.emplace_back(
          key.name, [&](const Entry& e) { std::visit([&](auto member) { take(e, rules_.*member); }, key.field); });
    }
    read_keys({root, ""}, readers);
    return std::move(rules_);
  }

 private:
  void take(const Entry& table, FeatureRules& feature) {
    std::vector<std::pair<std::string, Reader>> readers;
    readers.reserve(kFeatureKeys.size());
    for (const FeatureKey& key : kFeatureKeys) {
      readers.emplace_back(key.name, [&](const Entry& e) {
        std::visit([&](auto member) { take(e, feature.*member); }, key.field);
        // An empty list would be taken for none.
        if (key.name == "values" && feature.values.empty()) expected(e, "at least one number");
        if (key.name == "order" && feature.order.empty()) expected(e, "every level, lowest first");
        check(e, limits::kSpecialCodes, feature.special.size());
      });
    }
    read_keys(table, readers);
  }

  template <class T>
  Reader into(T& field) {
    return [this, &field](const Entry& e) { take(e, field); };
  }

  void take(const Entry& table, OneHot& group) {
    check(table, limits::kGroups, rules_.one_hot.size());
    read_keys(table, {{"name", into(group.name)}, {"columns", into(group.columns)}, {"dropped", into(group.dropped)}});
  }

  void take(const Entry& table, Link& link) {
    const auto on = [&](const Entry& e) { link.on_changes = word<bool>(e, {"values", "changes"}); };
    read_keys(table, {{"on", on}, {"min", into(link.min)}, {"max", into(link.max)}, {"terms", into(link.terms)}});
  }

  void take(const Entry& table, Condition& condition) {
    read_keys(table, {{"that", [&](const Entry& e) { condition.that = expression(e); }},
                      {"if", [&](const Entry& e) { condition.when = expression(e); }},
                      {"label", into(condition.label)}});
  }

  void take(const Entry& table, ReasonRules& reason) {
    const auto features = [&](const Entry& e) {
      take(e, reason.features);
      // An empty list would be taken for none.
      if (reason.features.empty()) expected(e, "at least one feature");
    };
    read_keys(table, {{"code", into(reason.code)},
                      {"text", into(reason.text)},
                      {"text_below", into(reason.text_below)},
                      {"text_above", into(reason.text_above)},
                      {"features", features}});
  }

  void take(const Entry& e, Cost& cost) {
    if (e.as<RuleValue::Members>() != nullptr) return read_keys(e, {{"up", into(cost.up)}, {"down", into(cost.down)}});
    cost = {number(e), number(e)};
  }

  void take(const Entry& e, std::string& text) { text = e.path.starts_with("derived.") ? expression(e) : name(e); }
  void take(const Entry& e, double& value) const { value = number(e); }
  void take(const Entry& e, int& value) const { value = whole(e); }
  void take(const Entry& e, bool& value) const { value = word<bool>(e, {"false", "true"}); }
  void take(const Entry& e, Amount& value) const { value = amount(e); }

  template <class Enumeration>
  requires std::is_enum_v<Enumeration>
  void take(const Entry& e, Enumeration& value) const { value = word<Enumeration>(e, words_of(value)); }

  template <class T>
  void take(const Entry& e, std::optional<T>& value) {
    take(e, value.emplace());
  }

  template <class T>
  void take(const Entry& e, std::map<std::string, T>& values) {
    for (const auto& [key, value] : members(e)) take(value, values[key]);
  }

  void take(const Entry& e, std::vector<double>& values) {
    for (const Entry& item : items(e, "a list of numbers")) values.push_back(number(item));
  }

  void take(const Entry& e, Names& names) {
    for (const Entry& item : items(e, R"(a list, such as ["a", "b"])")) names.push_back(name(item));
  }

  void take(const Entry& e, std::vector<Names>& sets) {
    constexpr std::string_view kSets = R"(lists in a list, such as [["a", "b"]])";
    for (const Entry& set : items(e, kSets)) {
      if (set.as<RuleValue::List>() == nullptr) expected(e, kSets);
      take(set, sets.emplace_back());
    }
  }

  template <class Table>
  void take(const Entry& e, std::vector<Table>& tables) {
    const std::string in_file = fmt::format("tables written as [[{}]]", e.path);
    for (const Entry& table : items(e, e.worded(in_file, "a list of dicts"))) take(table, tables.emplace_back());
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

  Rules rules_;
};

}  // namespace

Rules read_rule_tree(const RuleValue& root, std::string source) { return RulesReader(std::move(source)).read(root); }

}  // namespace elsewise
