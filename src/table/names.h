// Finding a name among valid ones, and helping when it is not there.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace elsewise {

/// The place of `name`, or else of the only valid name that differs from it just in letter case or outer spaces.
std::optional<std::size_t> find_name(std::string_view name, std::span<const std::string> valid);

/// `; the nearest is "..."`, by edit distance, to end a message with. Empty if there are no valid names.
std::string nearest_hint(std::string_view name, std::span<const std::string> valid);

/// `"a", "b", "c"`, cut short if there are many.
std::string quoted_list(std::span<const std::string> names);

}  // namespace elsewise
