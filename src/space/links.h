#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "space/domain.h"

namespace elsewise {

/// The first link that cannot hold together with the earlier ones within the axes' ends, grids aside.
std::optional<std::size_t> first_impossible_link(std::span<const LinearLimit> links, std::span<const Axis> axes);

}  // namespace elsewise
