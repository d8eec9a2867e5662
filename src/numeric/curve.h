#pragma once

#include <string_view>

namespace elsewise {

/// An activation other than the ReLU.
enum class Curve { none, tanh, sigmoid, erf, gelu, gelu_by_tanh, silu, elu, softplus, exp };

struct CurvePoint {
  double value;
  double slope;
};

CurvePoint follow(Curve curve, double x);
std::string_view name(Curve curve);

}  // namespace elsewise
