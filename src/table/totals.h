// A spreadsheet's line of totals. It can be as wide as a row and hold only numbers where the model reads, so it would
// pass for a row, and in the data stretch every range.
#pragma once

#include <functional>

#include "table/records.h"

namespace elsewise {

/// Whether a cell is a word such as "Total".
bool has_word_for_total(const Record& line);

/// Whether some number of `last` is the sum of two or more above it. `next_row` gives the rows from the first on.
bool sums_a_column(const Record& last, const std::function<const Record*()>& next_row);

}  // namespace elsewise
