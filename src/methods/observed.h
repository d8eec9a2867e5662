#pragma once

#include <vector>

#include "problem/problem.h"

namespace elsewise {

/// The nearest accepted rows of the data that obey the rules and the LOF limit, nearest first.
std::vector<Point> observed(Problem& problem);

}  // namespace elsewise
