#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cstddef>
#include <iostream>

namespace elsewise::cli {

/// Counts rows on standard error, if that is a terminal and the run is long. It erases itself at the end.
class ProgressLine {
 public:
  explicit ProgressLine(std::size_t total) : total_(total) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (shown_) std::cerr << kErase;
  }

  void update(std::size_t done) {
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    if (!on_terminal_ || seconds < next_) return;
    next_ = seconds + kInterval;
    shown_ = true;
    const double left = seconds / static_cast<double>(done) * static_cast<double>(total_ - done);
    std::cerr << fmt::format("{}{} of {} rows, about {:.0f} s left", kErase, done, total_, left);
  }

 private:
  static constexpr const char* kErase = "\r\x1B[K";
  static constexpr double kInterval = 0.5;

  std::size_t total_;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double next_ = kInterval;
  bool shown_ = false;
};

}  // namespace elsewise::cli
