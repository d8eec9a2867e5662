// The model file's words, each list in the order of its enum.
#pragma once

#include <array>
#include <string_view>

#include "model/step.h"

namespace elsewise::model_file {

template <std::size_t N>
using Words = std::array<std::string_view, N>;

inline constexpr std::string_view kFormat = "elsewise-model";
inline constexpr int kVersion = 1;

inline constexpr Words<4> kStorages{"float32", "float64", "integer", "text"};
inline constexpr Words<6> kScores{"logits", "probabilities", "values", "logarithms", "raw", "unknown"};
/// The ReLU has the place of Curve::none.
inline constexpr Words<11> kActivations{"relu", "tanh", "sigmoid",  "erf", "gelu",     "gelu_by_tanh",
                                        "silu", "elu",  "softplus", "exp", "normalize"};
inline constexpr Words<17> kStepKinds{
    "to_float32", "add",   "multiply", "divide",      "round_down", "round_to_zero",   "clip",  "log", "log1p", "exp",
    "sigmoid",    "power", "box_cox",  "yeo_johnson", "normal_cdf", "normal_quantile", "pieces"};
static_assert(kStepKinds.size() == static_cast<std::size_t>(Step::Kind::pieces) + 1);

/// Whether a step has the field `by`.
constexpr bool has_operand(Step::Kind kind) {
  using Kind = Step::Kind;
  return (kind >= Kind::add && kind <= Kind::divide) || (kind >= Kind::power && kind <= Kind::yeo_johnson);
}

}  // namespace elsewise::model_file
