#include "space/rules/rulebook.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>
#include <utility>

#include "numeric/vectors.h"
#include "space/domain/links.h"
#include "space/rules/expression_rules.h"
#include "space/rules/keys.h"
#include "space/rules/number_marks.h"
#include "space/rules/rule_errors.h"
#include "space/rules/unread_columns.h"

namespace elsewise {
namespace {

/// In ranges of the data: stands for "any value" when links are checked against each other.
constexpr double kAnywhere = 1e5;

/// More is most likely meant as a percentage.
constexpr double kMostOvershoot = 4;
/// Doubles hold no more.
constexpr int kMostDigits = 15;

constexpr std::string_view kFollows = "a derived column follows its formula, and takes only limits and wording";

/// Why a feature cannot have a key; empty if it can.
std::string_view misfit(Suits suits, const Space& space, std::size_t feature) {
  const bool is_number = feature < space.numbers.size();
  if (is_number && suits == Suits::category)
    return "this is a number; add type = \"category\" if its values are levels";
  if (!is_number && (suits == Suits::number || suits == Suits::free_number))
    return "this is a category; use `allowed`, `moves` or `order`";
  return space.is_derived(feature) && (suits == Suits::free_number || suits == Suits::not_derived) ? kFollows : "";
}

class RuleChecker {
 public:
  RuleChecker(const Rules& rules, const Space& space) : rules_(rules), space_(space), names_(space.names()) {
    book_.features.resize(space.size());
    book_.max_changes = rules.max_changes;
    book_.overshoot = rules.overshoot.value_or(0);
    book_.scale = rules.scale;
    book_.by_actionable = rules.actionable.has_value();
    for (const auto& marked : rules.inferred) book_.inferred.insert(book_.inferred.end(), marked.first);
  }

  Rulebook check(std::span<const std::string> other_columns) {
    require(rules_.max_changes.value_or(1) >= 1, "max_changes", "must be at least 1");
    require(book_.overshoot >= 0 && book_.overshoot <= kMostOvershoot, "overshoot",
            fmt::format("must be between 0 and {}; 0.25 is a quarter of the move", kMostOvershoot));
    require(rules_.numbers.empty() || marks_in(rules_.numbers), "numbers",
            R"(must show how 1234.5 is written, such as "1,234.5", "1.234,5", "1 234,5", "1'234.5" or "1234,5")");
    book_.data_columns.assign(other_columns.begin(), other_columns.end());
    freeze(other_columns);
    freeze_unread();
    for (const auto& [name, rules] : rules_.features) check_feature(name, rules);
    for (std::size_t i = 0; i < rules_.links.size(); ++i) add_link(entry("link", i), rules_.links[i]);
    for (const auto& [name, reason] : rules_.reasons) add_reason(name, reason);
    check_links_together(false);
    check_links_together(true);
    return std::move(book_);
  }

 private:
  void require(bool condition, const std::string& path, std::string_view why) const {
    if (!condition) refuse_rule(rules_, path, why);
  }

  [[nodiscard]] std::size_t feature(const std::string& path, const std::string& name,
                                    const std::string& wanted = "a feature of the model") const {
    for (const auto& group : rules_.one_hot) {
      require(!find_name(name, group.columns) || std::ranges::count(names_, name) > 0, path,
              fmt::format(R"("{}" is a column of the group "{}"; name the group)", name, group.name));
    }
    return rule_name(rules_, path, name, names_, wanted);
  }

  [[nodiscard]] std::size_t level(const std::string& path, const Category& category, const std::string& name) const {
    if (const auto known = category.index.find(name)) return *known;
    return rule_name(rules_, path, name, category.names, fmt::format("a level of \"{}\"", category.name));
  }

  void freeze(std::span<const std::string> other_columns) {
    if (rules_.actionable) {
      require(rules_.frozen.empty(), "actionable", "give `frozen` or `actionable`, not both");
      for (auto& checked : book_.features) checked.frozen = true;
      for (std::size_t i = 0; i < rules_.actionable->size(); ++i) {
        book_.features[feature(entry("actionable", i), (*rules_.actionable)[i])].frozen = false;
      }
    }
    for (std::size_t i = 0; i < rules_.frozen.size(); ++i) {
      const std::string& name = rules_.frozen[i];
      const bool unread =
          find_name(name, other_columns) && !find_name(name, space_.columns) && !find_name(name, names_);
      require(!rules_.derived.contains(name), entry("frozen", i),
              fmt::format("\"{}\" is derived; freeze the columns that its formula reads", name));
      if (!unread) book_.features[feature(entry("frozen", i), name)].frozen = true;
    }
    for (std::size_t f = 0; f < space_.size(); ++f) book_.features[f].frozen &= !space_.is_derived(f);
  }

  /// A column that only expressions read stays, unless a rule says how it may change.
  void freeze_unread() {
    std::vector<std::string> movable = needed_dropped_columns(rules_);
    for (const auto& members : rules_.together) movable.insert(movable.end(), members.begin(), members.end());
    for (std::size_t f = 0; f < space_.size() && !rules_.actionable; ++f) {
      if (space_.is_read(f) || space_.is_derived(f)) continue;
      if (rules_.wording_frees ? rules_.features.contains(names_[f]) : !is_only_wording(rules_, names_[f])) continue;
      if (std::ranges::count(movable, names_[f]) == 0) book_.features[f].frozen = true;
    }
  }

  void check_feature(const std::string& name, const FeatureRules& rules) {
    const std::string path = "features." + name;
    const std::size_t index = feature(path, name);
    require(names_[index] == name, path,
            fmt::format("the data has several columns like this one; write \"{}\"", names_[index]));
    auto& checked = book_.features[index];
    checked.rules = rules;
    for (const double cost : {rules.cost.up, rules.cost.down}) {
      require(cost >= 1e-6 && cost <= 1e6, path + ".cost", "must be between 0.000001 and 1000000");
    }
    for (const auto& [key, amount] :
         {std::pair{".max_increase", rules.max_increase}, {".max_decrease", rules.max_decrease}}) {
      if (!amount) continue;
      require(amount->value >= 0 && std::isfinite(amount->value), path + key, "must be 0 or more");
      require(index < space_.numbers.size() || (!rules.order.empty() && !amount->percent), path + key,
              "on a category this needs `order`, and counts places in it");
    }
    for (const FeatureKey& key : kFeatureKeys) {
      const std::string_view why = misfit(key.suits, space_, index);
      if (!why.empty() && key.is_given(rules)) refuse_rule(rules_, fmt::format("{}.{}", path, key.name), why);
    }
    if (index < space_.numbers.size()) {
      check_number(path, space_.numbers[index], rules);
      check_grid(path, space_.numbers[index], checked.rules);
    } else {
      check_category(path, space_.categories[index - space_.numbers.size()], checked);
    }
  }

  void check_number(const std::string& path, const Number& number, const FeatureRules& rules) const {
    require(std::isfinite(rules.min.value_or(0)), path + ".min", "must be a finite number");
    require(std::isfinite(rules.max.value_or(0)), path + ".max", "must be a finite number");
    const bool only_whole = number.storage == Storage::integer || rules.type == FeatureType::whole;
    if (rules.min && rules.max) {
      require(*rules.min <= *rules.max, path + ".min", fmt::format("{} is above max, {}", *rules.min, *rules.max));
      require(!only_whole || std::ceil(*rules.min) <= *rules.max, path + ".min",
              "no whole number lies between min and max");
    }
    require(!number.is_derived || rules.type != FeatureType::whole, path + ".type", kFollows);
  }

  /// Also puts the `values` in order.
  void check_grid(const std::string& path, const Number& number, FeatureRules& rules) const {
    constexpr std::string_view kOneGrid = "give only one of `step`, `multiple_of`, `values` and `digits`";
    require(!rules.step || !rules.multiple_of, path + ".multiple_of", kOneGrid);
    require(rules.values.empty() || (!rules.step && !rules.multiple_of), path + ".values", kOneGrid);
    require(!rules.digits || (!rules.step && !rules.multiple_of && rules.values.empty()), path + ".digits", kOneGrid);
    for (const auto& [key, count, least] : {std::tuple{".digits", rules.digits, 1}, {".decimals", rules.decimals, 0}}) {
      require(count.value_or(least) >= least && count.value_or(least) <= kMostDigits, path + key,
              fmt::format("must be between {} and {}", least, kMostDigits));
    }
    const bool only_whole = number.storage == Storage::integer || rules.type == FeatureType::whole;
    const auto require_whole = [&](double value, const std::string& at) {
      require(!only_whole || value == std::floor(value), at,
              "must be whole, since the column takes only whole numbers");
    };
    for (const auto& [key, size] : {std::pair{".step", rules.step}, {".multiple_of", rules.multiple_of}}) {
      require(size.value_or(1) > 0 && std::isfinite(size.value_or(1)), path + key, "must be above 0");
      require_whole(size.value_or(1), path + key);
    }
    for (std::size_t k = 0; k < rules.values.size(); ++k) {
      const std::string at = entry(path + ".values", k);
      require(std::isfinite(rules.values[k]), at, "must be a finite number");
      require(std::ranges::count(rules.special, rules.values[k]) == 0, at, "this is a special code");
      require_whole(rules.values[k], at);
    }
    sort_distinct(rules.values);
  }

  void check_category(const std::string& path, const Category& category, Rulebook::Feature& checked) const {
    const FeatureRules& rules = checked.rules;
    checked.level_labels.resize(category.levels.size());
    for (const auto& [name, words] : rules.levels)
      checked.level_labels[level(fmt::format("{}.levels.{}", path, name), category, name)] = words;
    require(rules.type.value_or(FeatureType::category) == FeatureType::category, path + ".type", "this is a category");
    require(!rules.moves || !rules.allowed, path + ".allowed", "give `moves` or `allowed`, not both");
    if (rules.order.empty()) {
      require(rules.direction == Direction::any, path + ".direction", "a category needs `order` to have a direction");
      require(rules.cost.up == rules.cost.down, path + ".cost", "a category needs `order` to have up and down");
    } else {
      checked.rank = ranks(path + ".order", category, rules.order);
    }
    if (rules.allowed) checked.allowed = level_set(path + ".allowed", category, *rules.allowed);
    if (!rules.moves) return;
    checked.moves.assign(category.levels.size(), std::vector<bool>(category.levels.size()));
    std::set<std::size_t> listed;
    for (const auto& [name, destinations] : *rules.moves) {
      const std::string at = fmt::format("{}.moves.{}", path, name);
      const std::size_t from = level(at, category, name);
      require(listed.insert(from).second, at, "this level is listed twice");
      checked.moves[from] = level_set(at, category, destinations);
      for (std::size_t to = 0; to < checked.rank.size() && rules.direction != Direction::any; ++to) {
        const bool against = (checked.rank[to] > checked.rank[from]) != (rules.direction == Direction::up);
        require(!checked.moves[from][to] || to == from || !against, at,
                fmt::format("the move to \"{}\" goes against `direction`", category.names[to]));
      }
    }
  }

  [[nodiscard]] std::vector<int> ranks(const std::string& path, const Category& category,
                                       std::span<const std::string> order) const {
    std::vector<int> rank(category.levels.size(), -1);
    for (std::size_t i = 0; i < order.size(); ++i) {
      int& place = rank[level(entry(path, i), category, order[i])];
      require(place < 0, entry(path, i), fmt::format("\"{}\" is listed twice", order[i]));
      place = static_cast<int>(i);
    }
    for (std::size_t i = 0; i < rank.size(); ++i) {
      require(rank[i] >= 0, path, fmt::format("the level \"{}\" is not listed", category.names[i]));
    }
    return rank;
  }

  [[nodiscard]] std::vector<bool> level_set(const std::string& path, const Category& category,
                                            std::span<const std::string> names) const {
    std::vector<bool> set(category.levels.size());
    for (std::size_t i = 0; i < names.size(); ++i) set[level(entry(path, i), category, names[i])] = true;
    return set;
  }

  void add_reason(const std::string& name, const ReasonRules& rules) {
    const std::string path = "reasons." + name;
    Rulebook::Reason reason{name, rules, {}};
    const auto add = [&](const std::string& at, const std::string& member) {
      const std::size_t index = at == path ? feature(at, member, "a feature, a policy's label or a group with features")
                                           : feature(at, member);
      require(std::ranges::count(reason.features, index) == 0, at, fmt::format("\"{}\" is listed twice", member));
      for (const Rulebook::Reason& other : book_.reasons) {
        require(std::ranges::count(other.features, index) == 0, at,
                fmt::format(R"("{}" is in the reason "{}" too, and can count only once)", member, other.name));
      }
      reason.features.push_back(index);
    };
    for (std::size_t i = 0; i < rules.features.size(); ++i) add(entry(path + ".features", i), rules.features[i]);
    if (rules.features.empty() && std::ranges::count(rules_.policies, name, &Condition::label) == 0) add(path, name);
    const bool is_one_number = reason.features.size() == 1 && reason.features.front() < space_.numbers.size();
    require(is_one_number || (rules.text_below.empty() && rules.text_above.empty()), path,
            "text_below and text_above are for a reason that is a single number");
    book_.reasons.push_back(std::move(reason));
  }

  void add_link(const std::string& path, const Link& link) {
    require(!link.terms.empty(), path, "a link needs `terms`");
    require(link.min || link.max, path, "a link needs `min` or `max`");
    require(std::isfinite(link.min.value_or(0) + link.max.value_or(0)), path, "min and max must be finite");
    LinearLimit limit{std::vector<double>(space_.numbers.size()), link.min.value_or(-kInfinity),
                      link.max.value_or(kInfinity)};
    require(limit.low <= limit.high, path + ".min", fmt::format("{} is above max, {}", limit.low, limit.high));
    for (const auto& [name, factor] : link.terms) {
      const std::string at = fmt::format("{}.terms.{}", path, name);
      const std::size_t index = feature(at, name);
      require(index < space_.numbers.size(), at, "this is a category, and links join numbers");
      require(!space_.is_derived(index), at, "this is derived; write the link as a [[require]]");
      require(std::isfinite(factor), at, "must be a finite number");
      limit.factors[index] = factor;
    }
    book_.links.push_back({std::move(limit), link.on_changes});
  }

  /// Refuses links on values, or on changes, that no row could satisfy.
  void check_links_together(bool on_changes) const {
    std::vector<Axis> axes;
    axes.reserve(space_.numbers.size());
    for (std::size_t i = 0; i < space_.numbers.size(); ++i) {
      axes.push_back(widest_axis(space_.numbers[i], book_.features[i], on_changes));
    }
    std::vector<LinearLimit> limits;
    limits.reserve(book_.links.size());
    for (const auto& link : book_.links) {
      limits.push_back(link.on_changes == on_changes ? link.limit : LinearLimit{link.limit.factors});
    }
    if (const auto index = first_impossible_link(limits, axes)) {
      refuse_rule(rules_, entry("link", *index), "no row can satisfy this link together with the other rules");
    }
  }

  static Axis widest_axis(const Number& number, const Rulebook::Feature& checked, bool of_changes) {
    const FeatureRules& rules = checked.rules;
    Axis axis;
    axis.high = kAnywhere * number.range() + std::abs(number.low) + std::abs(rules.min.value_or(0)) +
                std::abs(rules.max.value_or(0));
    axis.low = -axis.high;
    if (of_changes) {
      if (rules.max_increase && !rules.max_increase->percent) axis.high = rules.max_increase->value;
      if (rules.max_decrease && !rules.max_decrease->percent) axis.low = -rules.max_decrease->value;
      if (checked.frozen || rules.direction == Direction::down) axis.high = 0;
      if (checked.frozen || rules.direction == Direction::up) axis.low = 0;
    } else if (rules.special.empty()) {
      axis.low = rules.min.value_or(axis.low);
      axis.high = rules.max.value_or(axis.high);
    }
    return axis;
  }

  const Rules& rules_;
  const Space& space_;
  std::vector<std::string> names_;
  Rulebook book_;
};

}  // namespace

Rulebook check_rules(const Rules& given, const Space& space, const Table& data) {
  const Rules rules = without_idle_columns(given, space.columns);
  Rulebook book = RuleChecker(rules, space).check(data.columns());
  add_combinations(book, rules, space, data);
  resolve_expressions(book, rules, space);
  return book;
}

Rulebook check_rules(const Rules& given, const Space& space, const Rulebook& earlier) {
  const Rules rules = without_idle_columns(given, space.columns);
  Rulebook book = RuleChecker(rules, space).check(earlier.data_columns);
  book.conditions = earlier.conditions;
  resolve_expressions(book, rules, space);
  return book;
}

}  // namespace elsewise
