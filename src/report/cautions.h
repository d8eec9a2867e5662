#pragma once

#include <string>
#include <vector>

#include "elsewise/description.h"
#include "elsewise/options.h"

namespace elsewise {

/// As Description::rules_in_force, also for a Description that no Explainer made.
std::map<std::string, Rules> rules_in_force(const Description& description, const Options& options);

/// For the reader of some answers: the inferred rules in a sentence, and how to review them. Empty if there are none.
std::vector<std::string> cautions(const Description& description, const Options& options);

}  // namespace elsewise
