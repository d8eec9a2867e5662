#pragma once

#include "elsewise/rules.h"

namespace elsewise {

/// The rules with a `text` that says them: their own if it still does, and otherwise one written from the fields.
Rules with_true_text(Rules rules);

}  // namespace elsewise
