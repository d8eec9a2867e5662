#pragma once

#include <span>
#include <vector>

#include "problem/problem.h"

namespace elsewise {

/// Widens an answer's changed numbers to a box, within the rules, of which the model provably accepts every point. The
/// result is the Domain's axes with the box's ends.
std::vector<Axis> accepted_box(const Problem& problem, const Point& answer);

/// Whether the same can be proved of a box around the answer that is given, with a range for each number.
bool is_accepted_box(const Problem& problem, const Point& answer, std::span<const Range> box);

}  // namespace elsewise
