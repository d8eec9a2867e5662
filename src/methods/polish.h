#pragma once

#include "problem/problem.h"

namespace elsewise {

/// Makes a valid point fit to show: no change can be undone, and fractions have few digits. It stays valid.
void polish(Problem& problem, Point& point);

}  // namespace elsewise
