#include "space/domain/axis.h"

#include <array>
#include <cmath>
#include <utility>

#include "support.h"

namespace elsewise {
namespace {

TEST(Axis, AFractionMayStayOnAWholeGrid) {
  const Axis axis{2.5, 0, 10, 0, 1, 1, 1, {}};
  EXPECT_TRUE(axis.allows(2.5));
  EXPECT_FALSE(axis.allows(3.5));
  EXPECT_EQ(axis.below(2.9), 2.5);
  EXPECT_EQ(axis.above(2.1), 2.5);
  EXPECT_EQ(axis.above(2.6), 3);
  EXPECT_EQ(axis.snap(99), 10);
}

TEST(Axis, NoDoubleBesideACodeIsAllowedOnItsGrid) {
  const std::array codes{1700000000.005123};
  for (const double own : {1700000000.001123, 1700000000.002123, 1700000000.003123, 1700000000.004123}) {
    const Axis axis{own, own - 1, own + 1, own, 0.001, 1, 1, codes};
    EXPECT_TRUE(axis.allows(1700000000.006123));
    for (int spacings = -8; spacings <= 8; ++spacings) EXPECT_FALSE(axis.allows(codes[0] + std::ldexp(spacings, -22)));
  }
}

TEST(Axis, StepsOverSpecialCodes) {
  const std::array codes{4.0, 5.0};
  const Axis axis{2, 0, 10, 0, 1, 1, 1, codes};
  EXPECT_FALSE(axis.allows(4));
  EXPECT_EQ(axis.above(3.5), 6);
  EXPECT_EQ(axis.below(5), 3);
}

TEST(Axis, NoGridPointIsSkippedAtLargeValues) {
  const Axis axis{1e14, 1e14, 1e14 + 20, 0, 1, 1, 1, {}};
  EXPECT_EQ(axis.after(1e14 + 8), 1e14 + 9);
  EXPECT_FALSE(axis.allows(1e14 + 8.5));
}

TEST(Axis, WholeNumbersAreExactAtMicroseconds) {
  constexpr double kEpoch = 1.7e15;
  const Axis axis{kEpoch, kEpoch, kEpoch + 20, 0, 1, 1, 1, {}};
  EXPECT_EQ(axis.below(kEpoch + 3.75), kEpoch + 3);
  EXPECT_EQ(axis.above(kEpoch + 3.25), kEpoch + 4);
  EXPECT_EQ(axis.before(kEpoch + 3), kEpoch + 2);
  EXPECT_FALSE(axis.allows(kEpoch + 3.75));
}

TEST(Axis, ACodeExcludesOnlyItselfAtAnyScale) {
  for (const auto& [offset, unit] : {std::pair{0.0, 1e-10}, {1.7e15, 1000.0}}) {
    const std::array codes{offset + 4 * unit};
    const Axis axis{offset, offset, offset + 9 * unit, offset, 0, 1, 1, codes};
    EXPECT_FALSE(axis.allows(codes[0]));
    EXPECT_TRUE(axis.allows(axis.above(codes[0])));
    EXPECT_LT(axis.above(codes[0]) - codes[0], unit / 2000);
  }
}

TEST(Axis, DecimalStepsStayDecimal) {
  const Axis axis{0.1, 0, 1, 0.1, 0.1, 1, 1, {}};
  EXPECT_EQ(axis.tidy(axis.above(0.25)), 0.3);
  EXPECT_TRUE(axis.allows(0.3));
  EXPECT_EQ(axis.tidy(axis.below(0.3)), 0.3);
}

}  // namespace
}  // namespace elsewise
