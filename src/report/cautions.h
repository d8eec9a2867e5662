#pragma once

#include <string>
#include <vector>

#include "elsewise/description.h"

namespace elsewise {

/// What a reader should know of answers that were found without rules, a sentence or two each. Empty if there are
/// rules.
std::vector<std::string> cautions(const Description& description);

}  // namespace elsewise
