#include "problem/accepted_rows.h"

#include <algorithm>

#include "support.h"

namespace elsewise {
namespace {

TEST(AcceptedRows, NearAgreesWithAFullSort) {
  const RandomData random(999, 3, 2);
  std::vector<std::uint32_t> odd;
  for (std::uint32_t row = 1; row < random.data.size(); row += 2) odd.push_back(row);
  const AcceptedRows accepted(random.space, random.data, odd);
  std::vector<Axis> axes(3);
  for (std::size_t i = 0; i < axes.size(); ++i) axes[i].up = 0.03 * static_cast<double>(i + 1);
  Point point;
  random.data.copy(100, point);
  const auto distance = [&](std::uint32_t row) {
    double sum = 0;
    for (std::size_t i = 0; i < 3; ++i)
      sum += std::pow((random.data.numbers(row)[i] - point.numbers[i]) * axes[i].up, 2);
    for (std::size_t c = 0; c < 2; ++c) sum += random.data.levels(row)[c] == point.levels[c] ? 0 : 0.5;
    return sum;
  };
  std::ranges::sort(odd, {}, distance);
  for_each_simd_target([&] {
    for (const std::size_t count : {40, 2000}) {
      const auto near = accepted.near(point, axes, count);
      ASSERT_EQ(near.size(), std::min(count, odd.size()));
      for (std::size_t i = 0; i < near.size(); ++i) EXPECT_NEAR(distance(near[i]), distance(odd[i]), 1e-5);
    }
  });
}

}  // namespace
}  // namespace elsewise
