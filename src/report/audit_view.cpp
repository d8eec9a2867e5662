#include "report/audit_view.h"

#include <vector>

namespace elsewise {

std::string grouping_of(const Audit& audit, const Audit::Figure& figure) {
  if (!figure.group) return {};
  return figure.by.empty() ? audit.by : figure.by;
}

GapView view_of_gap(const Audit& audit, const Audit::Figure& gap) {
  std::vector<std::optional<std::string>> groups;
  std::optional<std::string> reference;
  for (const Audit::Figure& figure : audit.figures) {
    if (figure.section == "ratio" && figure.by == gap.by) reference = figure.detail;
    if (figure.section == "gap" && figure.by == gap.by && figure.item == gap.item) groups.push_back(figure.group);
  }
  if (groups.size() != 2) return {};
  const auto& other = groups[0] == reference ? groups[0] : groups[1];
  return {gap.group != other, other};
}

}  // namespace elsewise
