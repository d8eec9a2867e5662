// A Prepared that differs a little from another: by the rules of one call, by more levels, or by going without some
// inferred rules. The first two share what was prepared. To go without an inferred definition takes new preparation,
// whose result is kept. Each function throws InputError, and may return the Prepared that it was given.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "prepared/prepared.h"

namespace elsewise {

using SharedPrepared = std::shared_ptr<const Prepared>;
using Levels = std::map<std::string, std::vector<std::string>>;

/// As Explainer::with_rules and Explainer::with_levels.
SharedPrepared with_rules(const SharedPrepared& base, const Rules& call);
SharedPrepared with_levels(const SharedPrepared& base, const Levels& levels);

/// As Explainer::with_rules, but these rules do not win over an inferred freeze: what `base` describes as frozen stays.
Explainer with_rules_of_request(const Explainer& base, const Rules& request);

/// With a level for each pattern that some rows have in an inferred one-hot group, and that the data lacks.
SharedPrepared with_patterns(const SharedPrepared& base, const Table& rows);

/// Without the inferred definitions that the options' method cannot serve.
SharedPrepared for_method(const SharedPrepared& base, const Options& options);

struct ServedRows {
  SharedPrepared prepared;
  std::vector<bool> is_chosen;  ///< By row.
};

/// No inferred rule may refuse a row. So one that lacks a cell which an inferred formula or group needs goes without
/// those. Each result has been through with_patterns.
std::vector<ServedRows> for_each_kind_of_row(const SharedPrepared& base, const Table& rows);
/// One that takes all of some rows.
SharedPrepared for_every_row(const SharedPrepared& base, const Table& rows);

/// With these inferred rules, by target, in place of its own. Its own stay if they are for other targets than the
/// options'. If there are none, nothing is inferred.
SharedPrepared with_recorded(const SharedPrepared& base, const std::map<std::string, Rules>& recorded,
                             const Options& options);

/// With the inferred rules that the options' method serves, whichever method then runs.
SharedPrepared with_rules_of_method(const SharedPrepared& base, const Options& options);

/// The rules under which a change must be proved useless before an applicant is told so: the stated ones without
/// `overshoot` and `digits`, and the same with the inferred formulas, if there are any. An empty cell may be filled
/// wherever inference could allow that.
std::vector<SharedPrepared> for_proofs_to_applicants(const SharedPrepared& base);

/// As Description::rules_in_force.
std::map<std::string, Rules> rules_in_force(const SharedPrepared& base, const Options& options);

}  // namespace elsewise
