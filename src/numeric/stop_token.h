#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>
#include <utility>

#include "elsewise/error.h"
#include "numeric/norm.h"

namespace elsewise {

/// Tells a stage when to stop: at a deadline, or when the caller interrupts the run, as Ctrl-C does.
///
/// An interrupt looks like a deadline that has passed, so a stage needs only one test. It returns what it has, and the
/// loop over the rows then throws Interrupted.
class StopToken {
 public:
  StopToken() = default;
  /// Has no deadline.
  explicit StopToken(std::stop_token interrupt) : interrupt_(std::move(interrupt)) {}
  /// The deadline is `seconds` from now, by a clock that gives seconds. An empty one means the steady clock.
  StopToken(std::stop_token interrupt, std::function<double()> clock, double seconds)
      : interrupt_(std::move(interrupt)),
        clock_(clock ? std::move(clock) : steady_seconds),
        deadline_(clock_() + seconds) {}

  /// The same with its deadline `seconds` earlier.
  [[nodiscard]] StopToken earlier_by(double seconds) const {
    StopToken earlier = *this;
    if (earlier.deadline_) *earlier.deadline_ -= seconds;
    return earlier;
  }

  /// The same with only a share of the time that is left.
  [[nodiscard]] StopToken share_of_time(double share) const {
    return deadline_ ? earlier_by((1 - share) * std::max(0.0, seconds_left())) : *this;
  }

  [[nodiscard]] bool has_deadline() const { return deadline_.has_value(); }
  [[nodiscard]] double seconds_left() const {
    if (is_interrupted()) return 0;
    return deadline_ ? *deadline_ - clock_() : kInfinity;
  }
  [[nodiscard]] bool must_stop() const { return seconds_left() <= 0; }
  [[nodiscard]] bool is_interrupted() const { return interrupt_.stop_requested(); }
  void throw_if_interrupted() const {
    if (is_interrupted()) throw Interrupted();
  }

 private:
  static double steady_seconds() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  }

  std::stop_token interrupt_;
  std::function<double()> clock_;
  std::optional<double> deadline_;
};

}  // namespace elsewise
