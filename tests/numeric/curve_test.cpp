#include "numeric/curve.h"

#include "numeric/norm.h"
#include "support.h"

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

TEST(Curve, ABandHoldsItsCurveAndLittleMore) {
  Random random(0);
  for (int trial = 0; trial < 9000; ++trial) {
    const auto curve = static_cast<Curve>(1 + trial % static_cast<int>(Curve::exp));
    const double from = random.uniform(-6, 4);
    const double width = trial % 100 == 0 ? 0 : std::pow(10, random.uniform(-4, 1.2));
    const CurveBand band = band_of(curve, from, from + width);
    Range seen{kInfinity, -kInfinity};
    for (int step = 0; step <= 200; ++step) {
      const double x = from + width * step / 200;
      const double offset = follow(curve, x).value - band.slope * x;
      seen = {std::min(seen.low, offset), std::max(seen.high, offset)};
    }
    const double rounding = 1e-13 * (1 + std::abs(seen.low) + std::abs(seen.high));
    ASSERT_LE(band.low, seen.low + rounding) << name(curve) << " from " << from << " by " << width;
    ASSERT_GE(band.high, seen.high - rounding) << name(curve) << " from " << from << " by " << width;
    ASSERT_LE(band.high - band.low, 1.2 * (seen.high - seen.low) + 1e-5)
        << name(curve) << " from " << from << " by " << width;
  }
}

}  // namespace
}  // namespace elsewise
