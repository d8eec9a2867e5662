#include "space/domain/axis.h"
#include "support.h"

namespace elsewise {
namespace {

// With equal values counted half, the shares are 0.3 at 0, 0.7 at 10, and 0.9 at 110.
const Percentiles kLongTail({0, 0, 0, 10, 110});

TEST(Percentiles, AreStraightBetweenTheDataAndRiseBeyondIt) {
  EXPECT_DOUBLE_EQ(kLongTail.share(5), 0.5);
  EXPECT_DOUBLE_EQ(kLongTail.share(60), 0.8);
  EXPECT_DOUBLE_EQ(kLongTail.share(165), 1.4);
  EXPECT_NEAR(kLongTail.share(-11), 0.2, 1e-15);
  EXPECT_NEAR(kLongTail.value(0.8), 60, 1e-12);
}

TEST(Percentiles, TheLeastChordEndsWhereTheCurveIsFlattest) {
  EXPECT_NEAR(kLongTail.least_chord(5, 110), 0.4 / 105, 1e-15);
  EXPECT_NEAR(kLongTail.least_chord(110, 0), 0.2 / 100, 1e-15);
  EXPECT_NEAR(kLongTail.least_chord(10, 0), 0.4 / 10, 1e-15);
}

TEST(Percentiles, AnAxisHasAFloorBelowItsCostAndAReachAroundIt) {
  Random random(3);
  std::vector<double> data(500);
  for (double& value : data) value = std::exp(3 * random.bell());
  const Percentiles percentiles(data);
  const auto some_value = [&] { return percentiles.value(random.uniform(-0.1, 1.1)); };
  for (int trial = 0; trial < 2000; ++trial) {
    Axis axis;
    axis.own = some_value();
    axis.rank_by(percentiles, {2, 0.5});
    const auto [low, high] = std::minmax({some_value(), some_value()});
    const Axis floor = axis.floor_over({low, high});
    const double nearest = std::clamp(axis.own, low, high);
    const double value = random.uniform(low, high);
    ASSERT_NEAR(floor.length(nearest), axis.length(nearest), 1e-9);
    ASSERT_LE(floor.length(value), axis.length(value) + 1e-12);
    const Range reach = axis.reach(axis.length(value));
    ASSERT_TRUE(reach.low <= value && value <= reach.high);
  }
}

}  // namespace
}  // namespace elsewise
