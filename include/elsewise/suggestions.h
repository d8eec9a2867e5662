#pragma once

#include <map>
#include <string>
#include <vector>

#include "elsewise/description.h"
#include "elsewise/rules.h"

namespace elsewise {

/// Rules that the data suggests, for a person to judge. docs/starter-rules.md says how each is found.
struct Suggestions {
  Description description;  ///< Of the model and the data, without rules.
  Rules rules{};            ///< They can be used all together.
  /// Sentences for each rule, by its dotted path: "scale", "features.age.special", "require[1]".
  std::map<std::string, std::vector<std::string>> evidence{};
  std::vector<std::string> remarks{};  ///< Of what was found, but cannot be a rule.
  std::string target{};  ///< The outcome that the directions help. Empty if it is not known, and then there are none.
};

}  // namespace elsewise
