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
/// Minus the log of the probability at these log odds.
inline CurvePoint cross_entropy(double log_odds) {
  const CurvePoint mirrored = follow(Curve::softplus, -log_odds);
  return {mirrored.value, -mirrored.slope};
}
std::string_view name(Curve curve);

}  // namespace elsewise
