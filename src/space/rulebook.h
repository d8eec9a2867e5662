#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "elsewise/rules.h"
#include "space/domain.h"
#include "space/space.h"

namespace elsewise {

/// Rules whose names are resolved against a Space, and which do not contradict each other.
struct Rulebook {
  struct Feature {
    FeatureRules rules;
    bool frozen = false;
    std::vector<int> rank;                 ///< By level, if the levels are ordered.
    std::vector<std::vector<bool>> moves;  ///< [from][to], if `moves` was given.
    std::vector<bool> allowed;             ///< By level, if `allowed` was given.
  };
  struct Link {
    LinearLimit limit;
    bool on_changes = false;
  };

  std::vector<Feature> features;
  std::vector<Link> links;
  std::optional<int> max_changes;
  Scale scale = Scale::range;
  bool by_actionable = false;  ///< Which rule froze the features, for notes.
};

/// `other_columns` are the data's: to freeze one that the model does not read is harmless. Throws InputError.
Rulebook check_rules(const Rules& rules, const Space& space, std::span<const std::string> other_columns);

}  // namespace elsewise
