#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "elsewise/answer.h"

namespace elsewise {

/// How an audit parts the rows.
struct Groups {
  std::vector<std::string> columns{};  ///< Of the rows, or one-hot groups. Each parts them by itself.
  bool is_crossed = false;             ///< Instead, a group is a combination of the columns' values.
  /// A value for each column, or none: the group to whose rate of approval each group's is compared.
  std::vector<std::string> reference{};
};

/// The view over many rejections, as one long table. docs/internals/reports.md defines each figure.
struct Audit {
  struct Figure {
    std::optional<std::string> group;  ///< Absent for all rows together; empty for those whose cell is.
    std::string section;               ///< rows, outcome, cost, change, blocker, gap, ratio, flip or reason.
    std::string item;
    std::string detail;
    std::size_t count = 0;
    std::size_t total = 0;
    std::optional<double> value;
    std::optional<Range> interval;  ///< At 95% confidence, where there are rows enough.
    std::string by{};               ///< The group's column, in an audit by several that are not crossed.

    /// Whether this is a gap, or a ratio other than 1, that chance does not explain.
    [[nodiscard]] bool is_significant() const {
      const double even = section == "ratio" ? 1 : 0;
      return (section == "gap" || section == "ratio") && interval && (interval->low > even || interval->high < even);
    }
  };

  std::string by;  ///< Such as "sex"; "sex, region" for each by itself; or "sex × region".
  std::vector<Figure> figures;
  std::string criterion{};  ///< What counts as accepted.
};

}  // namespace elsewise
