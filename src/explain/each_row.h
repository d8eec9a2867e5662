#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "explain/run.h"

namespace elsewise {

using ExplainRow = std::function<Explanation(const Run&, std::size_t, Workspace&)>;

/// Checks the options, and calls `explain` for each row on the options' threads, reporting progress. If the model is a
/// conversion, its original confirms the results, and a row that it contradicts is explained again, by the original.
std::vector<Explanation> explain_each_row(const Prepared& prepared, const Table& rows, const Options& options,
                                          const ExplainRow& explain);

}  // namespace elsewise
