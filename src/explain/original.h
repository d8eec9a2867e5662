// A user's own model, as a check on its conversion.
#pragma once

#include <span>

#include "elsewise/answer.h"
#include "explain/prepared.h"

namespace elsewise {

/// Throws InputError if the two models differ on a row of the data.
void compare_with_original(const Prepared& prepared, const Table& data);

/// Drops each answer that the original does not accept, and says so. It is asked once for each pattern of missing
/// cells.
void confirm_with_original(const Prepared& prepared, const Table& rows, const Options& options,
                           std::span<Explanation> results);

}  // namespace elsewise
