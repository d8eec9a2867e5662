#pragma once

#include <string>
#include <vector>

#include "elsewise/rules.h"
#include "space/features/space.h"

namespace elsewise {

/// Finds each feature's type, range and levels. `columns` is from input_columns. Throws InputError.
Space make_space(const Signature& signature, std::vector<std::string> columns, const Table& data, const Rules& rules);

}  // namespace elsewise
