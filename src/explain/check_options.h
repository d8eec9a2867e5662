#pragma once

#include "elsewise/options.h"

namespace elsewise {

/// Throws InputError, naming the flag, its value and what is allowed.
void check_options(const Options& options);

}  // namespace elsewise
