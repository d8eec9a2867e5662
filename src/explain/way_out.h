#pragma once

#include <string>

#include "explain/subject.h"

namespace elsewise {

/// For a row that has no answer: the best outcome that was reached, and the rule, or the LOF limit, whose removal
/// gives the closest answer that the search finds.
std::string way_out(const Run& run, const Subject& subject);

}  // namespace elsewise
