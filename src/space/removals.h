#pragma once

#include <string>
#include <vector>

#include "space/rulebook.h"

namespace elsewise {

struct Removal {
  std::string rule;  ///< As the rules file would name it.
  Rulebook rest;
};

/// The rulebook without one of its limiting rules, for each of them.
std::vector<Removal> single_removals(const Rulebook& book, const Space& space);

}  // namespace elsewise
