#include "numeric/curve.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace elsewise {

CurvePoint follow(Curve curve, double x) {
  using std::numbers::inv_sqrtpi;
  using std::numbers::sqrt2;
  const auto logistic = [](double at) { return 1 / (1 + std::exp(-at)); };
  const auto times_x = [x](double share, double slope) { return CurvePoint{x * share, share + x * slope}; };
  switch (curve) {
    case Curve::none:
    case Curve::normalize:
      break;
    case Curve::tanh: {
      const double value = std::tanh(x);
      return {value, 1 - value * value};
    }
    case Curve::sigmoid: {
      const double value = logistic(x);
      return {value, value * (1 - value)};
    }
    case Curve::erf:
      return {std::erf(x), 2 * inv_sqrtpi * std::exp(-x * x)};
    case Curve::gelu:
      return times_x(std::erfc(-x / sqrt2) / 2, inv_sqrtpi / sqrt2 * std::exp(-x * x / 2));
    case Curve::gelu_by_tanh: {
      constexpr double kCubic = 0.044715;
      constexpr double kScale = 2 * sqrt2 * inv_sqrtpi;
      const double share = logistic(kScale * x * (1 + kCubic * x * x));
      return times_x(share, share * (1 - share) * kScale * (1 + 3 * kCubic * x * x));
    }
    case Curve::silu: {
      const double share = logistic(x);
      return times_x(share, share * (1 - share));
    }
    case Curve::elu:
      return x > 0 ? CurvePoint{x, 1} : CurvePoint{std::expm1(x), std::exp(x)};
    case Curve::softplus:
      return {std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))), logistic(x)};
    case Curve::exp:
      return {std::exp(x), std::exp(x)};
  }
  return {x, 1};
}

template <class T>
double normalize(std::span<T> sums) {
  double square = 1;
  for (const double sum : sums) square += sum * sum;
  const double factor = 1 / std::sqrt(square);
  for (T& sum : sums) sum = static_cast<T>(sum * factor);
  return factor;
}

template double normalize(std::span<float> sums);
template double normalize(std::span<double> sums);

void back_through_normalize(std::span<const float> results, double factor, std::span<float> slopes) {
  // The Jacobian is factor * (I - y y^T), where y are the results.
  double along = 0;
  for (std::size_t i = 0; i < results.size(); ++i) along += static_cast<double>(results[i]) * slopes[i];
  for (std::size_t i = 0; i < results.size(); ++i)
    slopes[i] = static_cast<float>(factor * (slopes[i] - along * results[i]));
}

std::string_view name(Curve curve) {
  constexpr std::array kNames{"linear", "tanh", "sigmoid",  "erf", "GELU",      "GELU",
                              "SiLU",   "ELU",  "softplus", "exp", "normalised"};
  return kNames.at(static_cast<std::size_t>(curve));
}

}  // namespace elsewise
