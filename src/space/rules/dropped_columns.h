// Columns that a pipeline drops. No change of one can alter the verdict, so it is a feature only if a rule ties it to
// the others or forces it to change.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "elsewise/rules.h"

namespace elsewise {

/// The dropped columns that have a `min` or a `max`, or are part of a link or a one-hot group.
std::vector<std::string> needed_dropped_columns(const Rules& rules);

/// The rules without what they say of the dropped columns that are not among the `needed`. An unchanged cell obeys it.
Rules without_idle_columns(Rules rules, std::span<const std::string> needed);

}  // namespace elsewise
