#pragma once

#include <filesystem>
#include <span>

#include "table/output.h"

namespace elsewise::cli {

/// Throws InputError if `path` could not be written, or is one of the inputs. Called before the work starts.
void check_output(const std::filesystem::path& path, std::span<const std::filesystem::path> inputs);

}  // namespace elsewise::cli
