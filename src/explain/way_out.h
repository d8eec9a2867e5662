#pragma once

#include <cstddef>
#include <string>

#include "explain/run.h"

namespace elsewise {

/// For a row that has no answer: the best probability that was reached, and the rule, or the LOF limit, whose removal
/// gives the closest answer that the search finds.
std::string way_out(const Run& run, std::size_t row, Workspace& workspace);

}  // namespace elsewise
