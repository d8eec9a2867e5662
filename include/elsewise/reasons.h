// docs/internals/reports.md gives the method.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "elsewise/answer.h"
#include "elsewise/table.h"

namespace elsewise {

/// Rows of the data that a rejected row is compared with.
enum class Reference {
  marginal,  ///< The hundred accepted rows that are nearest to the cut-off.
  all,
};

struct ReasonOptions {
  std::variant<Reference, Table> reference = Reference::marginal;
  /// The most reasons of a row, none of which is in its favour. Without a value, every one.
  std::optional<int> count = 4;
};

struct Reason {
  enum class Kind {
    policy,    ///< One that the row breaks.
    model,     ///< Another model of today's decision, which rejects the row.
    features,  ///< A feature, or a group of the rules.
  };

  Kind kind = Kind::features;
  std::string name{};
  std::string code{};         ///< From the rules, or empty.
  std::string text{};         ///< From the rules, or else the feature's label, or else the name.
  bool has_own_text = false;  ///< Whether a [reasons] table gives that.
  std::vector<std::string> features{};
  /// Of features: their Shapley value of the reference's mean score less the row's. More is worse for the row.
  std::optional<double> shortfall{};
  double error = 0;         ///< The standard error of the shortfall: 0 where it is exact.
  bool is_missing = false;  ///< The row has a value for none of the features.
  /// The share of the reference whose values for this reason and those before it get the row accepted.
  double recovers = 0;
};

/// Why one row is rejected.
struct Reasons {
  /// The row as it is, without answers. Its status is `already`, `bad_row`, or for a rejected row `not_found`.
  Explanation row;
  /// Policies and other models, and then the largest shortfall first. None for a row that is not rejected.
  std::vector<Reason> reasons;
  /// In the units of the shortfalls, which add up to the second less the first.
  double score = 0;
  double reference_score = 0;

  [[nodiscard]] bool is_rejected() const { return row.status == Status::not_found; }
};

}  // namespace elsewise
