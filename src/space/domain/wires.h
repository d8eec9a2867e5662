// A point as a row of wires: one for each number, and then one for each level of each category.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "space/domain/domain.h"
#include "space/features/space.h"

namespace elsewise {

/// Each category's first wire, and then the end of them all. `levels` is the member that has an entry for each level.
template <class Kind, class Levels>
std::vector<std::size_t> level_wires(std::size_t numbers, const std::vector<Kind>& categories, Levels Kind::*levels) {
  std::vector<std::size_t> first{numbers};
  for (const Kind& category : categories) first.push_back(first.back() + (category.*levels).size());
  return first;
}
inline std::vector<std::size_t> level_wires(const Space& space) {
  return level_wires(space.numbers.size(), space.categories, &Category::levels);
}
inline std::vector<std::size_t> level_wires(const Domain& domain) {
  return level_wires(domain.axes.size(), domain.choices, &Choice::length);
}

template <class T>
void set_levels(std::span<const int> levels, std::span<const std::size_t> first_level, T* wires) {
  std::fill(wires + first_level.front(), wires + first_level.back(), T{0});
  for (std::size_t c = 0; c < levels.size(); ++c) wires[first_level[c] + levels[c]] = 1;
}

}  // namespace elsewise
