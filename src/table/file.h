#pragma once

#include <filesystem>
#include <string>

namespace elsewise {

/// A whole file. Throws InputError, with the system's reason.
std::string read_bytes(const std::filesystem::path& path);

/// A whole UTF-8 file, without its byte-order mark. Throws InputError, with the line of a byte that is not text.
std::string read_text(const std::filesystem::path& path);

}  // namespace elsewise
