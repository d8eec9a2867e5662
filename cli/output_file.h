#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <span>

namespace elsewise::cli {

/// Throws InputError if `path` could not be written, or is one of the inputs. Called before the work starts.
void check_output(const std::filesystem::path& path, std::span<const std::filesystem::path> inputs);

/// Writes to standard output if `path` is empty. A file appears whole or not at all, and an older one stays until then.
void write_output(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

}  // namespace elsewise::cli
