#pragma once

#include <optional>
#include <string>
#include <vector>

#include "elsewise/answer.h"

namespace elsewise {

/// The least change of one feature alone that is accepted, within the rules and the LOF limit.
struct Lever {
  std::string feature;
  Status status = Status::not_found;  ///< optimal, found, impossible or not_found.
  std::optional<Value> from;          ///< The row's own value; absent if its cell is missing.
  std::optional<Answer> answer;       ///< It has one change, which derived columns may follow.
  double lower_bound = 0;             ///< Proved: no change of this feature is closer. Infinite for `impossible`.
  std::string note;
};

/// The levers of one row.
struct Levers {
  /// The row as it is, without answers. Its status is `already`, `bad_row`, or else the best of the levers'.
  Explanation row;
  /// One for each feature that is not derived: those with an answer first, the closest at the top. None for a row that
  /// is `already` or bad.
  std::vector<Lever> levers;
};

}  // namespace elsewise
