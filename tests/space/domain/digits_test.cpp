#include "space/domain/digits.h"

#include <array>

#include "space/domain/axis.h"
#include "support.h"

namespace elsewise {
namespace {

Number column(Range range, int places, double smallest) {
  return {.name = "x", .ordinary_low = range.low, .ordinary_high = range.high, .places = places, .smallest = smallest};
}

Axis axis_with(const Digits& digits, double own) {
  Axis axis{own, -1e6, 1e6, 0, digits.step_at(0), 1, 1, {}};
  axis.digits = digits;
  return axis;
}

TEST(Digits, TheStepFollowsTheLeadingDigit) {
  const Digits digits(3, column({-50, 90000}, 2, 0.01));
  EXPECT_EQ(digits.first_from(139.0093272, 1), 140);
  EXPECT_EQ(digits.first_from(17641, -1), 17600);
  EXPECT_EQ(digits.first_from(-12.34, 1), -12.3);
  EXPECT_EQ(digits.first_from(0.354, 1), 0.36);
  EXPECT_EQ(digits.first_from(0.35, 1), 0.35);
  EXPECT_EQ(digits.first_from(0.004, -1), 0);
}

TEST(Digits, WholeHundredsStaySo) { EXPECT_EQ(Digits(3, column({1100, 89900}, -2, 1100)).first_from(7551, 1), 7600); }

TEST(Digits, AWholeTypeHoldsThoughTheDataHasFractions) {
  Number number = column({0, 10}, 2, 0.01);
  number.whole = true;
  EXPECT_EQ(Digits(3, number).first_from(6.85, 1), 7);
}

TEST(Digits, AYearKeepsItsLastDigit) {
  EXPECT_EQ(Digits(3, column({1950, 2024}, 0, 1950)).first_from(2013, 1), 2013);
  // Five times a year of seconds is 1.6e8.
  EXPECT_EQ(Digits(3, column({1.7e9, 1.7e9 + 3.15e7}, 0, 1.7e9)).step_at(1.71e9), 1e6);
}

TEST(Digits, AWalkMeetsEveryValueOnceAndNoCode) {
  const std::array codes{99.0, 1000.0};
  Axis axis = axis_with(Digits(2, column({0, 5000}, 1, 0.1)), 123.4);
  axis.codes = codes;
  std::vector<double> wanted{123.4};
  for (int tenths = 0; tenths <= 20000; ++tenths) {
    const int step = tenths < 100 ? 1 : (tenths < 1000 ? 10 : (tenths < 10000 ? 100 : 1000));
    if (tenths % step == 0 && tenths != 990 && tenths != 10000) wanted.push_back(tenths / 10.0);
  }
  std::ranges::sort(wanted);
  for (std::size_t k = 1; k < wanted.size(); ++k) {
    EXPECT_TRUE(axis.allows(wanted[k]));
    EXPECT_EQ(axis.after(wanted[k - 1]), wanted[k]);
    EXPECT_EQ(axis.before(wanted[k]), wanted[k - 1]);
  }
  EXPECT_FALSE(axis.allows(123));
}

TEST(Overshoot, AWholeNumberIsRoundedOutAndStopsWithTheData) {
  Axis axis{30, 0, 200, 0, 1, 1, 1, {}};
  axis.overshoot = {.share = 0.1, .ends = {5, 100}, .is_whole = true};
  EXPECT_EQ(axis.further(30), 30);
  EXPECT_EQ(axis.further(31), 32);
  EXPECT_EQ(axis.further(60), 63);
  EXPECT_EQ(axis.further(19), 17);
  EXPECT_EQ(axis.further(98), 100);
  EXPECT_EQ(axis.further(150), 150);
}

}  // namespace
}  // namespace elsewise
