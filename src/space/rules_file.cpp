#include <fmt/format.h>
#include <toml++/toml.h>

#include <cmath>
#include <functional>
#include <limits>
#include <set>
#include <utility>

#include "elsewise/rules.h"
#include "space/rule_errors.h"
#include "table/cell.h"
#include "table/file.h"
#include "table/number_reader.h"

namespace elsewise {
namespace {

/// A value in the file, and its dotted path.
struct Entry {
  const toml::node& node;
  std::string path;
};
using Reader = std::function<void(const Entry&)>;

class RulesReader {
 public:
  explicit RulesReader(std::string source) { rules_.source = std::move(source); }

  Rules read(const toml::table& root) {
    read_keys({root, ""}, {{"max_changes", [&](const Entry& e) { rules_.max_changes = whole(e); }},
                           {"frozen", [&](const Entry& e) { rules_.frozen = names(e); }},
                           {"actionable", [&](const Entry& e) { rules_.actionable = names(e); }},
                           {"scale",
                            [&](const Entry& e) {
                              rules_.scale = word<Scale>(e, {"range", "mad"});
                            }},
                           {"features",
                            [&](const Entry& e) {
                              for (const auto& [name, feature] : members(e))
                                rules_.features[name] = read_feature(feature);
                            }},
                           {"one_hot",
                            [&](const Entry& e) {
                              for (const auto& group : items(e, "tables written as [[one_hot]]")) read_group(group);
                            }},
                           {"link", [&](const Entry& e) {
                              for (const auto& link : items(e, "tables written as [[link]]")) read_link(link);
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
                      {"special",
                       [&](const Entry& e) {
                         for (const auto& code : items(e, "a list of numbers")) f.special.push_back(number(code));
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

  void read_keys(const Entry& table, const std::vector<std::pair<std::string, Reader>>& readers) {
    std::vector<std::string> keys;
    keys.reserve(readers.size());
    for (const auto& reader : readers) keys.push_back(reader.first);
    std::set<std::size_t> given;
    for (const auto& [key, value] : members(table)) {
      const bool misplaced =
          !table.path.empty() && (key == "frozen" || key == "actionable" || key == "max_changes" || key == "scale");
      if (misplaced) refuse_rule(rules_, value.path, "this key belongs at the top of the file, before any [table]");
      const std::size_t known = rule_name(rules_, value.path, key, keys, "a known key");
      if (!given.insert(known).second) refuse_rule(rules_, value.path, "this key is given twice");
      readers[known].second(value);
    }
  }

  Entry remember(const toml::node& node, std::string path) {
    rules_.lines[path] = static_cast<int>(node.source().begin.line);
    return {node, std::move(path)};
  }

  std::vector<std::pair<std::string, Entry>> members(const Entry& e) {
    if (!e.node.is_table()) expected(e, "a table of keys and values");
    std::vector<std::pair<std::string, Entry>> all;
    for (const auto& [key, value] : *e.node.as_table()) {
      all.emplace_back(key.str(), remember(value, fmt::format("{}{}{}", e.path, e.path.empty() ? "" : ".", key.str())));
    }
    return all;
  }

  std::vector<Entry> items(const Entry& e, std::string_view what) {
    if (!e.node.is_array()) expected(e, what);
    std::vector<Entry> all;
    for (const auto& item : *e.node.as_array()) all.push_back(remember(item, entry(e.path, all.size())));
    return all;
  }

  [[noreturn]] void expected(const Entry& e, std::string_view what) const {
    refuse_rule(rules_, e.path, fmt::format("expected {}", what));
  }

  [[nodiscard]] double number(const Entry& e) const {
    if (const auto* integer = e.node.as_integer()) return static_cast<double>(integer->get());
    if (const auto* fraction = e.node.as_floating_point()) return fraction->get();
    const auto value = NumberReader().read(e.node.value_or(std::string_view{}));
    if (!value) expected(e, "a number");
    return *value;
  }

  [[nodiscard]] int whole(const Entry& e) const {
    const double value = number(e);
    if (value != std::floor(value) || std::abs(value) > std::numeric_limits<int>::max()) expected(e, "a whole number");
    return static_cast<int>(value);
  }

  [[nodiscard]] std::string name(const Entry& e) const {
    if (const auto* text = e.node.as_string()) return text->get();
    if (const auto* truth = e.node.as_boolean()) return truth->get() ? "true" : "false";
    if (!e.node.is_number()) expected(e, "a name in quotes");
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
    if (e.node.is_number()) return {number(e), false};
    const std::string_view text = trim(e.node.value_or(std::string_view{}));
    const bool is_percent = text.ends_with('%');
    const auto value = NumberReader().read(text.substr(0, text.size() - (is_percent ? 1 : 0)));
    if (!value) expected(e, "a number, or a percentage such as \"30%\"");
    return {*value, is_percent};
  }

  Cost cost(const Entry& e) {
    if (!e.node.is_table()) return {number(e), number(e)};
    Cost both;
    read_keys(e, {{"up", [&](const Entry& up) { both.up = number(up); }},
                  {"down", [&](const Entry& down) { both.down = number(down); }}});
    return both;
  }

  Rules rules_;
};

/// TOML knows no line that ends in a lone CR, and no no-break space.
std::string checked_text(std::string_view given) {
  limits::kRulesBytes.check(given.size());
  std::string text(without_byte_order_mark(given));
  std::size_t points = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\r' && text[at + 1] != '\n') text[at] = '\n';
    if (text.compare(at, 2, "\u00A0") == 0) text.replace(at, 2, " ");
    if (text[at] == '\n') points = 0;
    if (text[at] == '.') limits::kPointsInLine.check(++points);
  }
  return text;
}

}  // namespace

Rules parse_rules(std::string_view text, const std::string& source) {
  const std::string checked = at_place(source, [&] { return checked_text(text); });
  try {
    Rules rules = RulesReader(source).read(toml::parse(checked));
    rules.text = without_byte_order_mark(text);
    return rules;
  } catch (const toml::parse_error& error) {
    throw InputError(
        fmt::format("{}, line {}, column {}: not valid TOML: {}{}", source, error.source().begin.line,
                    error.source().begin.column, error.description(),
                    text.find("\u201D") == std::string_view::npos ? "" : "; use straight quotes, not curly ones"));
  }
}

Rules read_rules(const std::filesystem::path& path, const std::string& encoding) {
  return parse_rules(TextFile(path, encoding, limits::kRulesBytes).read_all(), path.string());
}

}  // namespace elsewise
