#pragma once

#include <string_view>

namespace elsewise {

/// Throws InputError for JSON that nests too deeply to parse, or for UBJSON that claims more than it holds. Other
/// faults are left to the parser.
void guard_json(std::string_view bytes, bool is_binary = false);

}  // namespace elsewise
