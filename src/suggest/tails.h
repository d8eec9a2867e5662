#pragma once

#include "elsewise/description.h"

namespace elsewise::suggest {

/// Whether a few far rows stretch a number's range, so that on the default scale a change among the others is almost
/// free: all but the outer 1% of the rows on each side lie within an eighth of it.
bool is_stretched(const Description::Feature& feature);

}  // namespace elsewise::suggest
