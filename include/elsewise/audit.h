#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "elsewise/answer.h"

namespace elsewise {

/// The view over many rejections, as one long table. docs/reports.md defines each figure.
struct Audit {
  struct Figure {
    std::optional<std::string> group;  ///< Absent for all rows together; empty for those whose cell is.
    std::string section;               ///< rows, outcome, cost, change, blocker or gap.
    std::string item;
    std::string detail;
    std::size_t count = 0;
    std::size_t total = 0;
    std::optional<double> value;
    std::optional<Range> interval;  ///< At 95% confidence, where there are rows enough.

    /// Whether this is a gap that chance does not explain.
    [[nodiscard]] bool is_significant() const {
      return section == "gap" && interval && (interval->low > 0 || interval->high < 0);
    }
  };

  std::string by;
  std::vector<Figure> figures;
};

}  // namespace elsewise
