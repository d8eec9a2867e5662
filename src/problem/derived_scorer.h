#pragma once

#include <memory>

#include "model/scorer.h"
#include "space/domain/domain.h"

namespace elsewise {

/// Scores each point with its derived numbers at their values, and passes their slopes on to their parents. So a
/// method need not know of them. `model` must outlive the result.
std::unique_ptr<Scorer> with_derived_numbers(Scorer& model, std::size_t outputs, const Domain& domain);

}  // namespace elsewise
