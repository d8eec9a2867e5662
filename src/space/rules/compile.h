#pragma once

#include <optional>
#include <string>
#include <variant>

#include "elsewise/options.h"
#include "space/domain/domain.h"
#include "space/features/space.h"
#include "space/rules/rulebook.h"

namespace elsewise {

/// No point obeys the rules for this row. The reason names the rules.
struct NoRoom {
  std::string reason;
};

/// One end of an axis, and the rule that set it.
struct End {
  double value;
  std::string_view rule;
};

/// The upper end if `sign` is 1, and the lower if it is -1.
End end_of(const Axis& axis, const Number& number, const Rulebook& book, const Rulebook::Feature& feature, double sign);

/// The rules as they bear on one row. The Domain refers to the Rulebook, which must outlive it.
/// Of the options, only the norm and `continuous` count. If a feature is to change `alone`, all others are held.
std::variant<Domain, NoRoom> compile(const Rulebook& book, const Space& space, const Point& row,
                                     std::span<const std::size_t> missing, const Options& options,
                                     std::optional<std::size_t> alone = std::nullopt);

}  // namespace elsewise
