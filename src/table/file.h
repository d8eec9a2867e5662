#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace elsewise {

/// A whole file. Throws InputError, with the system's reason.
std::string read_bytes(const std::filesystem::path& path);

std::string_view without_byte_order_mark(std::string_view text);

/// A whole UTF-8 file. Throws InputError, with the line of a byte that is not text.
std::string read_text(const std::filesystem::path& path);

}  // namespace elsewise
