#pragma once

#include <string>

#include "elsewise/rules.h"

namespace elsewise {

/// TOML written from the fields. It is the same for the same rules, however they were spelt.
std::string rules_as_text(const Rules& rules);

/// The rules with a `text` that says them: their own if it still does, and otherwise one written from the fields.
Rules with_true_text(Rules rules);

}  // namespace elsewise
