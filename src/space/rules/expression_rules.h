// The rules that become Expressions: derived columns, requirements, policies and `together`. Each function throws
// InputError.
#pragma once

#include <string>
#include <vector>

#include "elsewise/table.h"
#include "space/rules/rulebook.h"

namespace elsewise {

/// Adds a condition for each set of columns in `together`.
void add_combinations(Rulebook& book, const Rules& rules, const Space& space, const Table& data);

/// Sets the derived columns, requirements and policies. It may be called again for a Space with more levels.
void resolve_expressions(Rulebook& book, const Rules& rules, const Space& space);

/// A warning for each derived column that differs from its formula in the data by more than its cells' rounding.
std::vector<std::string> formula_warnings(const Rulebook& book, const Space& space, const Table& data);

}  // namespace elsewise
