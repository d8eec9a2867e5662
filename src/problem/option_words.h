// The words for the options' values, on the command line, in files and in Python. Each list is in the order of its
// type.
#pragma once

#include <array>
#include <string_view>

namespace elsewise {

inline constexpr std::array<std::string_view, 3> kNormWords{"1", "2", "inf"};
inline constexpr std::array<std::string_view, 3> kOutputWords{"probability", "logit", "value"};

}  // namespace elsewise
