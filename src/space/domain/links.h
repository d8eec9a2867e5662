#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "space/domain/domain.h"
#include "space/features/space.h"

namespace elsewise {

/// A rule's link as a limit on the moves from the axes' own values.
LinearLimit link_for_row(const LinearLimit& rule, bool on_changes, std::span<const Axis> axes,
                         std::span<const Number> numbers);

/// The first link that cannot hold together with the earlier ones within the axes' ends, grids aside. Each is on the
/// moves from the axes' own values.
std::optional<std::size_t> first_impossible_link(std::span<const LinearLimit> links, std::span<const Axis> axes);

}  // namespace elsewise
