#pragma once

#include <pybind11/pybind11.h>

#include <atomic>
#include <chrono>
#include <future>
#include <stdexcept>
#include <utility>

#include "elsewise/options.h"

namespace elsewise::python {

/// Runs `work(options)` on another thread without the GIL. This thread stays in Python's service: it tells `report` the
/// finished rows and the share of training, and on a signal or an exception there it stops the work.
template <class Work>
auto run_interruptibly(Options options, const pybind11::object& report, const Work& work) {
  std::atomic<bool> stop = false;
  std::atomic<std::size_t> done = 0;
  std::atomic<double> trained = 1;
  const auto check = [&] {
    if (stop) throw std::runtime_error("stopped");
  };
  options.progress = [&](std::size_t rows) { check(), done = rows; };
  options.training_progress = [&](double share) { check(), trained = share; };
  options.clock = [&] {
    check();
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  };
  auto result = std::async(std::launch::async, [&] { return work(options); });
  const auto is_ready = [&] {
    const pybind11::gil_scoped_release released;
    return result.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
  };
  try {
    while (!is_ready()) {
      if (PyErr_CheckSignals() != 0) throw pybind11::error_already_set();
      report(done.load(), trained.load());
    }
  } catch (...) {
    stop = true;
    while (!is_ready()) {
    }
    throw;
  }
  return result.get();
}

}  // namespace elsewise::python
