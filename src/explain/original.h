// A user's own model, as a check on its conversion.
#pragma once

#include <span>

#include "elsewise/answer.h"
#include "explain/prepared.h"

namespace elsewise {

/// From now on, a cell may be missing only where both models take that. Throws InputError if they differ on the data.
void adopt_original(Prepared& prepared, std::shared_ptr<const Model> original, const Table& data);

/// Drops each answer that the original does not accept, and says so. It is asked once for each pattern of missing
/// cells.
void confirm_with_original(const Prepared& prepared, const Table& rows, const Options& options,
                           std::span<Explanation> results);

}  // namespace elsewise
