#pragma once

#include <filesystem>
#include <functional>
#include <ostream>

namespace elsewise {

/// For a program with one thread that writes: a signal that ends it first removes the unfinished files.
void remove_drafts_on_signals();

/// Writes to standard output if `path` is empty. A file appears whole or not at all, and an older one stays until then.
void write_output(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

}  // namespace elsewise
