#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "space/features/dataset.h"
#include "space/features/space.h"

namespace elsewise {

/// Cuts the data into blocks of at most kBlock rows as a k-d tree would, always across the feature of most variance.
void for_each_block(const Space& space, const Dataset& data,
                    const std::function<void(std::span<const std::uint32_t>)>& take);

}  // namespace elsewise
