#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "problem/gate.h"

namespace elsewise {

/// A method: candidates for the gate, best first.
using Propose = std::function<std::vector<Point>(Problem&)>;

/// Up to `wanted` answers, closest first. Each leaves alone at least one changed feature of every earlier one.
std::vector<Passed> find_options(Problem& problem, const Gate& gate, const Propose& propose, std::size_t wanted);

}  // namespace elsewise
