#pragma once

#include <functional>

#include "elsewise/answer.h"

namespace elsewise {

/// The last double of `within` at which `test` says what it says at the lower end. The test must change only once.
double last_alike(Range within, const std::function<bool(double)>& test);

}  // namespace elsewise
