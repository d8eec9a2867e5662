#pragma once

#include <span>
#include <string_view>

namespace elsewise {

/// An activation other than the ReLU. `normalize` acts on a whole layer, and leaves a single value to `follow` as it
/// is.
enum class Curve { none, tanh, sigmoid, erf, gelu, gelu_by_tanh, silu, elu, softplus, exp, normalize };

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
/// Turns z into z / sqrt(1 + |z|^2), and returns the factor. Between affine steps, that is a layer normalisation.
template <class T>
double normalize(std::span<T> sums);
/// Turns slopes along the results of `normalize` into slopes along its sums.
void back_through_normalize(std::span<const float> results, double factor, std::span<float> slopes);

std::string_view name(Curve curve);

}  // namespace elsewise
