#pragma once

#include <span>
#include <string>

#include "elsewise/rules.h"

namespace elsewise {

/// The rules with each column and group named as the data and the groups spell it. A name that matches nothing stays,
/// for check_rules to refuse. Throws InputError if two spellings meet.
Rules respelled(Rules rules, std::span<const std::string> columns);

}  // namespace elsewise
