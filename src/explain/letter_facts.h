// What may be told to the person behind a row.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "elsewise/explainer.h"

namespace elsewise {

struct LetterFacts {
  std::vector<Reason> reasons;
  std::vector<Lever> levers;
  /// The row's answers, and then each lever whose feature no answer changes alone, unless it goes much farther than
  /// the first of these. A long number is made round where the gate passes that.
  std::vector<Answer> advice;

  // Proved of today's decision under the stated rules alone, without `overshoot`, `digits` and the LOF limit.
  std::vector<std::string> not_enough;    ///< The features that may change, and of which no change alone is accepted.
  bool is_impossible = false;             ///< No change at all is.
  bool has_untried_cells = false;         ///< That proof gave some empty cell no value.
  std::set<std::string> movable_reasons;  ///< The features of the reasons, less those that are found to have no room.
};

/// Not a borderline row, on which the runtime that decides may differ from us.
bool is_declined(const Explanation& result);

/// `results` are those of Explainer::explain for these rows and options. Progress is that of the levers.
std::vector<LetterFacts> letter_facts(const Explainer& explainer, const Table& rows,
                                      std::span<const Explanation> results, Options options);

}  // namespace elsewise
