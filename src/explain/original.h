// A user's own model, as a check on its conversion.
#pragma once

#include <memory>

#include "explain/prepared.h"

namespace elsewise {

/// Compares the prepared model with its `original` on the data and on probes: rows with shuffled cells, every level,
/// each cell missing, values beside the trees' cuts, and values beyond the data that the rules allow. If their scores
/// differ on a complete row, the original takes the conversion's place. A narrower fault is noted, and costs only the
/// rows that it touches. It does the same for the other models. `original` is the first one's, or null.
void adopt_originals(Prepared& prepared, std::shared_ptr<const Model> original, const Table& data);

}  // namespace elsewise
