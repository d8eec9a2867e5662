#pragma once

#include <vector>

#include "methods/mip/domain_rows.h"
#include "model/network/network.h"

namespace elsewise {

/// Equation 2 of Tsiourvas et al.: a binary and three big-M rows for each ReLU whose sign is open. Returns the scores.
std::vector<Sum> add_network(const Network<double>& network, const Space& space, const DomainRows& domain, Milp& milp);

}  // namespace elsewise
