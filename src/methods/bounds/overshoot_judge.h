// Whether the models accept the box beyond a point: each changed number from its value to Axis::further().
//
// For a model with bounds the box is split until the margin's floor clears every part, or a rejected point turns up.
// For any other it is sampled.
// Guarantee: a rejected point is one of the box. An accepted box is proved so for each model that has bounds.
#pragma once

#include <memory>

#include "problem/problem.h"

namespace elsewise {

/// `beyond` is as Problem::beyond().
std::unique_ptr<OvershootJudge> make_overshoot_judge(Problem& beyond);

}  // namespace elsewise
