#pragma once

#include <pybind11/pybind11.h>

#include <atomic>
#include <chrono>
#include <future>
#include <list>
#include <memory>
#include <optional>
#include <stop_token>
#include <utility>

#include "elsewise/options.h"

namespace elsewise::python {

/// Work that a signal cut off in a stage which cannot be stopped, such as indexing the data. It ends by itself, and is
/// waited for only when Python exits. The GIL guards this list.
inline std::list<std::future<void>>& abandoned_work() {
  static std::list<std::future<void>> all;
  return all;
}

inline bool ends_within(const std::future<void>& work, std::chrono::milliseconds time) {
  const pybind11::gil_scoped_release released;
  return work.wait_for(time) == std::future_status::ready;
}

inline void wait_for_abandoned_work() {
  for (const std::future<void>& work : std::exchange(abandoned_work(), {})) {
    const pybind11::gil_scoped_release released;
    work.wait();
  }
}

/// Runs `work(options)` on another thread without the GIL. This thread stays in Python's service: it tells `report`,
/// unless that is None, the finished rows and the share of training. On a signal or an exception there it stops the
/// work, or else abandons it, so `work` must own what it uses.
template <class Work>
auto run_interruptibly(Options options, const pybind11::object& report, Work work) {
  constexpr std::chrono::milliseconds kTick(50);
  struct Shared {
    std::atomic<std::size_t> done = 0;
    std::atomic<double> trained = 1;
    std::optional<decltype(work(options))> result;
  };
  const auto shared = std::make_shared<Shared>();
  std::stop_source stop;
  options.interrupt = stop.get_token();
  options.progress = [shared](std::size_t rows) { shared->done = rows; };
  options.training_progress = [shared](double share) { shared->trained = share; };
  auto running = std::async(std::launch::async, [shared, options = std::move(options), work = std::move(work)] {
    shared->result.emplace(work(options));
  });
  try {
    while (!ends_within(running, kTick)) {
      if (PyErr_CheckSignals() != 0) throw pybind11::error_already_set();
      if (!report.is_none()) report(shared->done.load(), shared->trained.load());
    }
  } catch (...) {
    stop.request_stop();
    abandoned_work().remove_if([](const std::future<void>& old) {
      return old.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    if (!ends_within(running, 2 * kTick)) abandoned_work().push_back(std::move(running));
    throw;
  }
  running.get();
  return std::move(shared->result).value();
}

}  // namespace elsewise::python
