#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <span>

namespace elsewise::cli {

/// Throws InputError if `path` could not be written, or is one of the inputs. Called before the work starts.
void check_output(const std::filesystem::path& path, std::span<const std::filesystem::path> inputs);

/// For a program with one thread that writes: a signal that ends it first removes the unfinished files.
void remove_drafts_on_signals();

/// Writes to standard output if `path` is empty. A file appears whole or not at all, and an older one stays until then.
void write_output(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

}  // namespace elsewise::cli
