#pragma once

#include <string_view>

#include "elsewise/options.h"
#include "model/model.h"

namespace elsewise {

/// Throws InputError, naming the flag, its value and what is allowed.
void validate_options(const Options& options, const Model& model);

/// Throws InputError unless the model is piecewise linear or trees, which the `flag` needs.
void require_structure(std::string_view flag, Structure structure);

}  // namespace elsewise
