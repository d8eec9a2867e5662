#pragma once

#include <pybind11/pybind11.h>

#include <atomic>
#include <chrono>
#include <future>
#include <stop_token>
#include <utility>

#include "elsewise/options.h"

namespace elsewise::python {

/// Runs `work(options)` on another thread without the GIL. This thread stays in Python's service: it tells `report` the
/// finished rows and the share of training, and on a signal or an exception there it stops the work.
template <class Work>
auto run_interruptibly(Options options, const pybind11::object& report, const Work& work) {
  std::stop_source stop;
  std::atomic<std::size_t> done = 0;
  std::atomic<double> trained = 1;
  options.interrupt = stop.get_token();
  options.progress = [&](std::size_t rows) { done = rows; };
  options.training_progress = [&](double share) { trained = share; };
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
    stop.request_stop();
    while (!is_ready()) {
    }
    throw;
  }
  return result.get();
}

}  // namespace elsewise::python
