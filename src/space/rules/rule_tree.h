// Rules as nested values, before their keys are known. A TOML file and a Python dict both become this tree.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "elsewise/rules.h"

namespace elsewise {

struct RuleValue {
  /// Python's None. As a key's value it is the same as leaving the key out.
  struct Absent {};
  /// Something that no rule takes, such as a date in TOML.
  struct Other {};
  struct Member;
  using List = std::vector<RuleValue>;
  using Members = std::vector<Member>;

  std::variant<Absent, Other, bool, double, std::string, List, Members> value;
  int line = 0;        ///< In a file, or 0.
  int text_start = 0;  ///< As Rules::text_starts, or 0.
};

struct RuleValue::Member {
  std::string key;
  RuleValue value;
};

/// The rules that a tree holds, without their `text`. `source` names them in messages. Throws InputError.
Rules read_rule_tree(const RuleValue& root, std::string source);

}  // namespace elsewise
