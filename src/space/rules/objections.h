#pragma once

#include <string>
#include <vector>

#include "space/domain/domain.h"
#include "space/rules/rulebook.h"

namespace elsewise {

/// Why the Domain that `book` gave does not contain a point: a phrase for each broken rule.
std::vector<std::string> objections(const Rulebook& book, const Space& space, const Domain& domain, const Point& point);

}  // namespace elsewise
