#include "output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <iostream>
#include <system_error>

#include "elsewise/error.h"

namespace elsewise::cli {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what + ": cannot be written");
}

void flush_to_disk(const fs::path& draft, const fs::path& path) {
  const int descriptor = open(draft.c_str(), O_WRONLY | O_CLOEXEC);
  const bool flushed = descriptor >= 0 && fsync(descriptor) == 0;
  if (descriptor >= 0) close(descriptor);
  if (!flushed) fail(path.string());
}

}  // namespace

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

void write_output(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  if (path.empty()) {
    write(std::cout);
    if (!std::cout.flush()) fail("standard output");
    return;
  }
  const fs::path target = fs::weakly_canonical(fs::absolute(path));
  const fs::path draft = target.parent_path() / fmt::format(".elsewise-{}.tmp", getpid());
  try {
    std::ofstream out(draft, std::ios::binary);
    if (out && fs::exists(target)) fs::permissions(draft, fs::status(target).permissions() | fs::perms::owner_write);
    write(out);
    out.close();
    if (!out) fail(path.string());
    flush_to_disk(draft, path);
    fs::rename(draft, target);
  } catch (...) {
    std::error_code absent;
    fs::remove(draft, absent);
    throw;
  }
}

}  // namespace elsewise::cli
