#include "model/step.h"

#include <fmt/format.h>

#include <numbers>

#include "model/band.h"
#include "model/map.h"
#include "model/steps_support.h"
#include "support.h"

namespace elsewise {
namespace {

using StepKind = Step::Kind;

TEST(Step, GivesItsValueAndItsSlope) {
  struct Case {
    Step step;
    double x;
    double value;
    double slope;
  };
  // 1 + 2 t + t^3 with t = x - 1, above 1.
  const Step cubic = piecewise({{1}, {{0, 0, 0, 0}, {1, 2, 0, 1}}});
  for (const auto& [step, x, value, slope] : std::vector<Case>{
           {{StepKind::divide, -4}, 2, -0.5, -0.25},
           {{StepKind::round_down}, -1.5, -2, 0},
           {{StepKind::round_to_zero}, -1.5, -1, 0},
           {{StepKind::clip, 1, 3}, 5, 3, 0},
           {{StepKind::log}, 2, std::numbers::ln2, 0.5},
           {{StepKind::log1p}, 1, std::numbers::ln2, 0.5},
           {{StepKind::exp}, std::numbers::ln2, 2, 2},
           {{StepKind::sigmoid}, std::log(3), 0.75, 0.75 * 0.25},
           {{StepKind::power, 0.5}, 9, 3, 1.0 / 6},
           {{StepKind::power, 2}, -3, 0, 0},
           {{StepKind::box_cox, 2}, 3, (9 - 1) / 2.0, 3},
           {{StepKind::box_cox, 0}, 2, std::numbers::ln2, 0.5},
           {{StepKind::yeo_johnson, 0.5}, 3, (2 - 1) / 0.5, 0.5},
           {{StepKind::yeo_johnson, 0.5}, -3, -(8 - 1) / 1.5, 2},
           {{StepKind::normal_quantile}, 0.5, 0, std::sqrt(2 * std::numbers::pi)},
           {{StepKind::normal_quantile},
            std::erfc(std::numbers::sqrt2) / 2,
            -2,
            std::sqrt(2 * std::numbers::pi) * std::exp(2)},
           {cubic, 1, 0, 0},
           {cubic, 3, 13, 14},
       }) {
    SCOPED_TRACE(static_cast<int>(step.kind));
    EXPECT_NEAR(step.apply(x), value, 1e-9);
    EXPECT_NEAR(step.slope(x), slope, 1e-8);
    EXPECT_TRUE(std::isnan(step.apply(kMissing)));
  }
}

TEST(Step, AListFollowsTheChainRule) {
  // log(7 - 3 x) at 1.
  const Steps steps{{StepKind::multiply, -3}, {StepKind::add, 7}, {StepKind::log}};
  EXPECT_NEAR(follow(steps, 1).value, std::log(4), 1e-12);
  EXPECT_EQ(follow(steps, 1).slope, -0.75);
  EXPECT_EQ(direction(steps), -1);
  EXPECT_EQ(stairs({1, 2}, {3, 2, 2}).direction(), -1);
  EXPECT_EQ(stairs({1, 2}, {1, 3, 2}).direction(), 0);
}

TEST(Band, OfASquareLiesBetweenItsChordAndATangent) {
  // On [1, 3] the chord is 4 x - 3, and the tangent at 2 is 4 x - 4.
  const Band band = enclose(Steps{{StepKind::power, 2}}, {1, 3});
  EXPECT_EQ(band.slope, 4);
  EXPECT_NEAR(band.offsets.low, -4, 1e-9);
  EXPECT_NEAR(band.offsets.high, -3, 1e-9);
}

TEST(Band, IsComposedThroughAFallingStep) {
  // 5 - 2 x^2, from the band above.
  const Band band = enclose(Steps{{StepKind::power, 2}, {StepKind::multiply, -2}, {StepKind::add, 5}}, {1, 3});
  EXPECT_EQ(band.slope, -8);
  EXPECT_NEAR(band.offsets.low, 11, 1e-9);
  EXPECT_NEAR(band.offsets.high, 13, 1e-9);
}

TEST(Band, OfStairsIsLevelAndLeavesOutThoseBeyondTheInterval) {
  const Steps steps{stairs({1, 2, 3}, {9, 4, 6, -5})};
  const Band band = enclose(steps, {1.5, 3});
  EXPECT_EQ(band.slope, 0);
  EXPECT_NEAR(band.offsets.low, 4, 1e-9);
  EXPECT_NEAR(band.offsets.high, 6, 1e-9);
  EXPECT_NEAR(image(steps, {1, 3}).high, 9, 1e-9);
}

TEST(Band, PassesThroughAnInfiniteValue) {
  // sigmoid(2 quantile(x)) goes from 0 to 1, and log(x)^2 has no upper end.
  const Band band = enclose(Steps{{StepKind::normal_quantile}, {StepKind::multiply, 2}, {StepKind::sigmoid}}, {0, 1});
  EXPECT_EQ(band.slope, 0);
  EXPECT_NEAR(band.offsets.low, 0, 1e-9);
  EXPECT_NEAR(band.offsets.high, 1, 1e-9);
  EXPECT_EQ(image(Steps{{StepKind::log}, piecewise({{0}, {{0, 0, 1, 0}, {0, 0, 1, 0}}})}, {0, 1}).high, kInfinity);
}

Step random_step(Random& random) {
  const auto kind = static_cast<StepKind>(random.below(static_cast<std::size_t>(StepKind::pieces) + 1));
  if (kind != StepKind::pieces) {
    const bool is_whole = random.chance(0.3);
    const double operand = is_whole ? 1.0 + static_cast<double>(random.below(3)) : random.uniform(-2, 3);
    return {kind, operand, kind == StepKind::clip ? operand + random.uniform(0, 2) : 0};
  }
  Piecewise pieces{{random.uniform(-2, 0), random.uniform(0.1, 1), random.uniform(1.1, 3)}, {{}, {}, {}, {}}};
  const std::size_t degree = random.below(4);
  for (auto& terms : pieces.polynomials) {
    for (std::size_t k = 0; k <= degree; ++k) terms.at(k) = random.bell();
  }
  return piecewise(std::move(pieces));
}

TEST(Band, HoldsEveryValueOfRandomSteps) {
  int sloped = 0;
  for (std::uint64_t seed = 0; seed < 20'000; ++seed) {
    Random random(seed);
    Steps steps(1 + random.below(4));
    for (Step& step : steps) step = random_step(random);
    const double low = random.chance(0.1) ? 0 : random.uniform(-3, 3);
    const Range interval{low, low + (random.chance(0.05) ? 0 : std::pow(10, random.uniform(-6, 1)))};
    const Band band = enclose(steps, interval);
    const Range all = image(steps, interval);
    sloped += band.slope != 0 && std::isfinite(band.offsets.high - band.offsets.low) ? 1 : 0;
    for (int k = 0; k <= 40; ++k) {
      const double x = k == 40 ? interval.high : low + (interval.high - low) * k / 40;
      const double value = through(steps, x);
      if (!std::isfinite(value)) continue;
      const Range lines{band.slope * x + band.offsets.low, band.slope * x + band.offsets.high};
      if (value >= lines.low && value <= lines.high && value >= all.low && value <= all.high) continue;
      std::string kinds;
      for (const Step& step : steps) kinds += fmt::format(" {}({})", static_cast<int>(step.kind), step.operand);
      ADD_FAILURE() << fmt::format("seed {}, steps{}: {} at {} in {}..{}, lines {}..{}, image {}..{}", seed, kinds,
                                   value, x, low, interval.high, lines.low, lines.high, all.low, all.high);
      break;
    }
  }
  EXPECT_GT(sloped, 5000);
}

TEST(Map, JumpsAreTheLastRawValuesBeforeEachBreak) {
  // The break at 2 is no jump.
  const Step bins = stairs({1, 2, 3}, {0, 5, 5, 7});
  EXPECT_EQ(jumps(Steps{{StepKind::divide, 4}, bins}, Storage::float64), (std::vector{4.0, 12.0}));
  // Behind a falling step, the value on the break already belongs to the far side.
  EXPECT_EQ(jumps(Steps{{StepKind::divide, -4}, bins}, Storage::float64),
            (std::vector{-just_above(12), -just_above(4)}));
  // Half a float32 step above 1 is a tie, which rounds to the even 1.
  EXPECT_EQ(jumps(Steps{stairs({1}, {0, 1})}, Storage::float32), std::vector{1 + 0x1p-24});
  EXPECT_EQ(jumps(Steps{{StepKind::clip, 0, 2}, bins}, Storage::float64), std::vector{1.0});
  EXPECT_TRUE(jumps(Steps{piecewise({{1}, {{1, 1, 0, 0}, {1, 3, 0, 0}}})}, Storage::float64).empty());
}

TEST(Map, IsDefinedUpToTheEndOfEachStepsDomain) {
  const Range logarithm = defined_around(Steps{{StepKind::add, -5}, {StepKind::log}}, Storage::float64, 8);
  EXPECT_EQ(logarithm.low, just_above(5));
  EXPECT_EQ(logarithm.high, kAllFloats.high);
  // sqrt(2 - x) has its end.
  const Range root =
      defined_around(Steps{{StepKind::multiply, -1}, {StepKind::add, 2}, {StepKind::power, 0.5}}, Storage::float64, -3);
  EXPECT_EQ(root.low, kAllFloats.low);
  EXPECT_EQ(root.high, 2);
  // Half a float32 step above -1 still rounds to -1.
  EXPECT_EQ(defined_around(Steps{{StepKind::log1p}}, Storage::float32, 0).low, just_above(-1 + 0x1p-25));
}

}  // namespace
}  // namespace elsewise
