// The inferred rules that do not depend on a target. docs/internals/inference.md says how each is found.
#pragma once

#include "space/rules/make_space.h"

namespace elsewise::suggest {

/// `space` and `cells` are those that the `stated` rules make of the data. The result may still clash with those
/// rules, which space/rules/inferred.h settles. Its Rules::inferred has the evidence.
Rules data_rules(const Space& space, const Signature& signature, const Table& data, const NumberCells& cells,
                 const Rules& stated);

}  // namespace elsewise::suggest
