#include "space/rules/keys.h"

#include <tuple>
#include <type_traits>

namespace elsewise {
namespace {

template <class T>
bool is_set(const std::optional<T>& value) {
  return value.has_value();
}
bool is_set(const Cost& cost) { return cost.up != 1 || cost.down != 1; }
template <class T>
bool is_set(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return value != T{};
  } else {
    return !value.empty();
  }
}

/// A field without a key would be lost from saved answers. With a new field this no longer compiles.
[[maybe_unused]] void count_fields(const FeatureRules& rules) {
  const auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u] = rules;
  static_assert(std::tuple_size_v<decltype(std::tie(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u))> ==
                kFeatureKeys.size());
}

}  // namespace

bool FeatureKey::is_given(const FeatureRules& rules) const {
  return std::visit([&](auto member) { return is_set(rules.*member); }, field);
}

void FeatureKey::copy(const FeatureRules& from, FeatureRules& to) const {
  std::visit([&](auto member) { to.*member = from.*member; }, field);
}

bool RulesKey::is_given(const Rules& rules) const {
  return std::visit([&](auto member) { return is_set(rules.*member); }, field);
}

Names words_of(FeatureType /*type*/) { return {"number", "whole", "category"}; }
Names words_of(Direction /*direction*/) { return {"any", "up", "down"}; }
Names words_of(Scale /*scale*/) { return {"range", "mad", "percentile"}; }

}  // namespace elsewise
