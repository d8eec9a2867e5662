#include "numeric/curve.h"

#include <gtest/gtest.h>

namespace elsewise {
namespace {

TEST(Curve, SlopesAgreeWithFiniteDifferences) {
  constexpr double kStep = 1e-6;
  for (int kind = 0; kind <= static_cast<int>(Curve::exp); ++kind) {
    const auto curve = static_cast<Curve>(kind);
    for (const double x : {-30.0, -2.5, -0.3, 0.0, 0.7, 3.0}) {
      const double secant = (follow(curve, x + kStep).value - follow(curve, x - kStep).value) / (2 * kStep);
      EXPECT_NEAR(follow(curve, x).slope, secant, 1e-6) << name(curve) << " at " << x;
    }
  }
}

}  // namespace
}  // namespace elsewise
