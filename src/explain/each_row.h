#pragma once

#include <cstddef>
#include <functional>

#include "explain/run.h"

namespace elsewise {

/// Checks the options, makes a Run, and calls `visit` for each row on the options' threads, reporting progress.
void for_each_row(const Prepared& prepared, const Table& rows, const Options& options,
                  const std::function<void(const Run&, std::size_t, Workspace&)>& visit);

}  // namespace elsewise
