// Columns that a pipeline drops. No change of one can alter the verdict, so it is a feature only if a rule ties it to
// the others or forces it to change.
#pragma once

#include <string>
#include <vector>

#include "elsewise/rules.h"

namespace elsewise {

/// The dropped columns that have a `min` or a `max`, or are part of a link or a one-hot group.
std::vector<std::string> needed_dropped_columns(const Rules& rules);

/// The rules without what they say of the other dropped columns, which an unchanged cell obeys.
Rules without_idle_columns(Rules rules);

}  // namespace elsewise
