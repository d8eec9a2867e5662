#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace elsewise {

/// How one method did on some rows. docs/internals/reports.md defines each figure. A mean over none is absent.
struct Evaluation {
  std::string method;
  std::string rules;
  std::size_t rows = 0;  ///< Those that are not accepted already, failures included.
  std::optional<double> answered;
  std::optional<double> distance;
  std::optional<double> changes;
  std::optional<double> outliers;
  std::optional<double> seconds;  ///< For each row.
  double setup_seconds = 0;
  std::optional<double> gap;
  // The measures of Falbogowski et al.
  std::optional<double> alpha;
  std::optional<double> beta;
  std::optional<double> gamma;
  std::optional<double> delta;
  std::string criterion{};  ///< What counts as accepted.
};

}  // namespace elsewise
