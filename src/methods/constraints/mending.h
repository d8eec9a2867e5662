#pragma once

#include "methods/constraints/constraint.h"

namespace elsewise {

/// Moves a point that breaks a condition into the Domain, as near to the row as a short search finds. It projects the
/// numbers and, unless the Repair is a random one, tries other levels of the categories that the broken conditions
/// read. False if it finds no such point.
bool mend(const Domain& domain, Point& point, const Repair& how);

}  // namespace elsewise
