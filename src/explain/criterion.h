// What counts as accepted, in words: the first model's target, the other models and the policies.
#pragma once

#include <string>

#include "explain/prepared.h"

namespace elsewise {

std::string criterion_of(const Prepared& prepared, const Target& target);
/// Throws InputError.
std::string criterion_of(const Prepared& prepared, const Options& options);

}  // namespace elsewise
