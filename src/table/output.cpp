#include "table/output.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <system_error>

#include "elsewise/error.h"

namespace elsewise {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_write(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what + ": cannot be written");
}

void flush_to_disk(const fs::path& draft, const fs::path& path) {
  const int descriptor = open(draft.c_str(), O_WRONLY | O_CLOEXEC);
  const bool flushed = descriptor >= 0 && fsync(descriptor) == 0;
  if (descriptor >= 0) close(descriptor);
  if (!flushed) fail_to_write(path.string());
}

/// Renaming a draft over a pipe or a device would remove that.
void require_file(const fs::path& path) {
  if (path.empty()) throw InputError("the path of an output is empty");
  if (!path.has_filename() || (fs::exists(path) && !fs::is_regular_file(path)))
    throw InputError(fmt::format("{}: an output must be a file", path.string()));
}

/// Fails if the name is taken, even by another process at the same moment.
void claim_name(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) fail_to_write(path.string());
  close(descriptor);
}

/// A file that is being written, under a name of its own beside the final one. It goes when this does.
class Draft {
 public:
  explicit Draft(const fs::path& target)
      : path_(target.parent_path() / fmt::format(".elsewise-{}-{}.tmp", getpid(), count++)) {
    for (auto& slot : open_paths) {
      const char* none = nullptr;
      if (slot.compare_exchange_strong(none, path_.c_str())) break;
    }
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    unlink(path_.c_str());
    for (auto& slot : open_paths) {
      const char* own = path_.c_str();
      slot.compare_exchange_strong(own, nullptr);
    }
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

  static void end_on(int signal) {
    for (const auto& slot : open_paths) {
      if (const char* path = slot.load()) unlink(path);
    }
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }

 private:
  /// For the signal handler. The command has at most the answers, and a program or a letter, open.
  static inline std::array<std::atomic<const char*>, 2> open_paths{};
  static inline std::atomic<unsigned> count = 0;

  fs::path path_;
};

}  // namespace

void remove_drafts_on_signals() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
    // A signal that is ignored, as under nohup, stays so.
    if (std::signal(signal, Draft::end_on) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  // A file that grows past its limit then fails as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
}

void check_output(const fs::path& path, std::span<const fs::path> inputs) {
  for (const fs::path& input : inputs) {
    std::error_code absent;
    if (fs::equivalent(path, input, absent))
      throw InputError(fmt::format("{}: this would overwrite an input", path.string()));
  }
  require_file(path);
  if (access(fs::weakly_canonical(fs::absolute(path)).parent_path().c_str(), W_OK) != 0) {
    throw InputError(
        fmt::format("{}: its folder cannot be written to: {}", path.string(), std::generic_category().message(errno)));
  }
}

void write_output(const fs::path& path, const std::function<void(std::ostream&)>& write, OlderFile older) {
  require_file(path);
  const fs::path target = fs::weakly_canonical(fs::absolute(path));
  const Draft draft(target);
  std::ofstream out(draft.path(), std::ios::binary);
  if (!out) fail_to_write(path.string());
  if (fs::exists(target)) fs::permissions(draft.path(), fs::status(target).permissions() | fs::perms::owner_write);
  write(out);
  out.close();
  if (!out) fail_to_write(path.string());
  // A crash must not cost the older file. Where there is none, as for each of many letters, the wait is saved.
  older == OlderFile::replace ? flush_to_disk(draft.path(), path) : claim_name(path);
  fs::rename(draft.path(), target);
}

}  // namespace elsewise
