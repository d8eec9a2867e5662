// Columns that the model does not read, but that expressions or `together` name. They become features too.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "elsewise/rules.h"
#include "elsewise/table.h"
#include "space/features/signature.h"

namespace elsewise {

/// The names in all the rules' expressions, as they are written. Throws InputError for one that cannot be parsed.
std::vector<std::string> names_in_expressions(const Rules& rules);

/// Those of the data's columns that are not `known` yet, in the data's order. Their cells say which hold text.
std::vector<ModelInput> named_columns(const Rules& rules, const Table& data, std::span<const std::string> known);

}  // namespace elsewise
