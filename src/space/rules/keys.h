// The keys of the rules. Reading, writing, describing, the checks of kind, the search for a blocking rule and the rules
// of one call all go by these two tables, and by the type of a key's field.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "elsewise/rules.h"

namespace elsewise {

using Names = std::vector<std::string>;

/// The features that may have a key. A derived column is a number, but no free one.
enum class Suits { any, not_derived, number, free_number, category };

/// What a key does, and so what becomes of it in the rules of one call.
enum class Role {
  definition,  ///< It says what a feature is, or how all are measured. That needs new preparation, so a call is
               ///< refused.
  preference,  ///< It restricts nothing, so a call's value replaces the Explainer's.
  wording,     ///< The same, and it bears only on how an answer is said.
  permission,  ///< It allows more, so a call can only withdraw it.
  order,       ///< It orders the levels. call_rules.cpp joins two such values.
  limit,       ///< It only takes values away, so it may be what leaves a row no answer. call_rules.cpp joins two.
};

/// A key of a [features] table.
struct FeatureKey {
  template <class... Types>
  using OneOf = std::variant<Types FeatureRules::*...>;

  std::string_view name;
  OneOf<std::string, std::optional<FeatureType>, Direction, Cost, std::optional<Amount>, std::optional<double>,
        std::vector<double>, Names, std::optional<Names>, std::optional<std::map<std::string, Names>>,
        std::map<std::string, std::string>, std::optional<int>, std::optional<bool>>
      field;
  Suits suits = Suits::any;
  Role role = Role::definition;
  std::string_view phrase{};  ///< For `inspect`, with {} for the value. Without one, the key is not shown there.

  /// Whether its field differs from the default.
  [[nodiscard]] bool is_given(const FeatureRules& rules) const;
  /// The same, or that it is given a default which wins over an inferred rule.
  [[nodiscard]] bool is_stated(const Rules& rules, const std::string& feature) const;
  void copy(const FeatureRules& from, FeatureRules& to) const;
};

/// In the order in which they are described.
inline constexpr auto kFeatureKeys = std::to_array<FeatureKey>({
    {"type", &FeatureRules::type, Suits::any, Role::definition, ""},
    {"label", &FeatureRules::label, Suits::any, Role::wording, "called \"{}\""},
    {"unit", &FeatureRules::unit, Suits::any, Role::wording, "in {}"},
    {"percent", &FeatureRules::percent, Suits::number, Role::wording, "as a percentage: {}"},
    {"decimals", &FeatureRules::decimals, Suits::number, Role::wording, "said with {} decimals"},
    {"order", &FeatureRules::order, Suits::category, Role::order, "order {}"},
    {"direction", &FeatureRules::direction, Suits::any, Role::limit, "only {}"},
    {"min", &FeatureRules::min, Suits::number, Role::limit, "at least {}"},
    {"max", &FeatureRules::max, Suits::number, Role::limit, "at most {}"},
    {"max_increase", &FeatureRules::max_increase, Suits::any, Role::limit, "up by at most {}"},
    {"max_decrease", &FeatureRules::max_decrease, Suits::any, Role::limit, "down by at most {}"},
    {"step", &FeatureRules::step, Suits::free_number, Role::limit, "in steps of {}"},
    {"multiple_of", &FeatureRules::multiple_of, Suits::free_number, Role::limit, "a multiple of {}"},
    {"values", &FeatureRules::values, Suits::free_number, Role::limit, "one of {}"},
    {"digits", &FeatureRules::digits, Suits::free_number, Role::limit, "{} significant digits"},
    {"fill", &FeatureRules::fill, Suits::not_derived, Role::permission, "an empty cell may be filled: {}"},
    {"levels", &FeatureRules::levels, Suits::category, Role::wording, "{}"},
    {"special", &FeatureRules::special, Suits::free_number, Role::definition, "special codes {}"},
    {"allowed", &FeatureRules::allowed, Suits::category, Role::limit, "may become {}"},
    {"moves", &FeatureRules::moves, Suits::category, Role::limit, "{}any other level stays"},
    {"cost", &FeatureRules::cost, Suits::not_derived, Role::preference, "cost {}"},
});

/// A key outside all tables, or one that opens some.
struct RulesKey {
  template <class... Types>
  using OneOf = std::variant<Types Rules::*...>;

  std::string_view name;
  OneOf<std::optional<int>, Names, std::optional<Names>, Scale, std::vector<Names>, std::map<std::string, FeatureRules>,
        std::vector<OneHot>, std::map<std::string, std::string>, std::vector<Condition>, std::vector<Link>,
        std::optional<bool>, std::optional<double>, std::string, std::map<std::string, ReasonRules>>
      field;
  Role role = Role::definition;
  bool opens_tables = false;  ///< Any other key must stand before the first table of a file.

  [[nodiscard]] bool is_given(const Rules& rules) const;
  /// As FeatureKey::is_stated.
  [[nodiscard]] bool is_stated(const Rules& rules) const;
};

inline constexpr auto kRulesKeys = std::to_array<RulesKey>({
    {.name = "infer", .field = &Rules::infer, .role = Role::permission},
    {.name = "outcome", .field = &Rules::outcome, .role = Role::wording},
    {.name = "numbers", .field = &Rules::numbers, .role = Role::wording},
    {.name = "footer", .field = &Rules::footer, .role = Role::wording},
    {.name = "overshoot", .field = &Rules::overshoot, .role = Role::limit},
    {.name = "max_changes", .field = &Rules::max_changes, .role = Role::limit},
    {.name = "frozen", .field = &Rules::frozen, .role = Role::limit},
    {.name = "actionable", .field = &Rules::actionable, .role = Role::limit},
    {.name = "scale", .field = &Rules::scale},
    {.name = "together", .field = &Rules::together},
    {.name = "features", .field = &Rules::features, .role = Role::limit, .opens_tables = true},
    {.name = "one_hot", .field = &Rules::one_hot, .opens_tables = true},
    {.name = "derived", .field = &Rules::derived, .opens_tables = true},
    {.name = "require", .field = &Rules::requirements, .role = Role::limit, .opens_tables = true},
    {.name = "policy", .field = &Rules::policies, .role = Role::limit, .opens_tables = true},
    {.name = "link", .field = &Rules::links, .role = Role::limit, .opens_tables = true},
    {.name = "reasons", .field = &Rules::reasons, .role = Role::wording, .opens_tables = true},
});

/// The defaults, if the feature has no table.
[[nodiscard]] const FeatureRules& rules_of(const Rules& rules, const std::string& feature);
[[nodiscard]] bool has_grid(const FeatureRules& rules);
/// Whether the feature has no [features] table, or one that only says how to speak of it.
[[nodiscard]] bool is_only_wording(const Rules& rules, const std::string& feature);

/// The words for the values of an enumeration, in their order.
Names words_of(FeatureType type);
Names words_of(Direction direction);
Names words_of(Scale scale);

template <class Enumeration>
std::string word_for(Enumeration value) {
  return words_of(value).at(static_cast<std::size_t>(value));
}

}  // namespace elsewise
