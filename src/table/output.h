// Every file that Elsewise writes is written here.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <ostream>
#include <span>

namespace elsewise {

/// For a program with one thread that writes: a signal that ends it first removes the unfinished files.
void remove_drafts_on_signals();

/// For a caller with long work ahead: throws InputError if `path` could not be written, or is one of the inputs.
void check_output(const std::filesystem::path& path, std::span<const std::filesystem::path> inputs = {});

/// What becomes of a file that is there already. It is replaced only by a whole one; to keep it is to fail.
enum class OlderFile : std::uint8_t { replace, keep };

/// The file appears whole or not at all. Throws InputError if `path` is anything but a file, such as a pipe or a
/// device, and std::system_error for what the system refuses.
void write_output(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write,
                  OlderFile older = OlderFile::replace);

}  // namespace elsewise
