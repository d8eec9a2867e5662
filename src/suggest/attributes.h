// Attributes that a person should not be asked to change, as English names and levels give them away.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace elsewise::suggest {

struct Attribute {
  std::string_view kind;  ///< Such as "marital status".
  bool is_protected;      ///< Otherwise it is only beyond a person's reach.
  bool is_by_levels;      ///< Otherwise by the name.
};

std::optional<Attribute> likely_attribute(std::string_view name, std::span<const std::string> levels);

}  // namespace elsewise::suggest
