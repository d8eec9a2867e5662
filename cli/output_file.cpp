#include "output_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "elsewise/error.h"

namespace elsewise::cli {

namespace fs = std::filesystem;

void check_output(const fs::path& path, std::span<const fs::path> inputs) {
  if (path.empty()) return;
  for (const fs::path& input : inputs) {
    std::error_code absent;
    if (fs::equivalent(path, input, absent)) {
      throw InputError(fmt::format("{}: this would overwrite an input", path.string()));
    }
  }
  if (fs::exists(path) && !fs::is_regular_file(path)) {
    throw InputError(fmt::format("{}: an output must be a file", path.string()));
  }
  if (access(fs::weakly_canonical(fs::absolute(path)).parent_path().c_str(), W_OK) != 0) {
    throw InputError(
        fmt::format("{}: its folder cannot be written to: {}", path.string(), std::generic_category().message(errno)));
  }
}

}  // namespace elsewise::cli
