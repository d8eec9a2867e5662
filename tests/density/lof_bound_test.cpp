#include "density/lof_bound.h"

#include <algorithm>
#include <cmath>

#include "support.h"

namespace elsewise {
namespace {

/// The data lie on a grid, so many rows are twins, and the boxes lie around the places where their distances tie.
TEST(LofBound, IsBelowTheLofAtEverySampledPointAndOftenNearIt) {
  for (const Norm norm : {Norm::one, Norm::two, Norm::infinity}) {
    const RandomData made(400, 2, 1);
    const NeighborIndex index(made.space, made.data);
    const Density density(index, 8, norm);
    Density::Workspace workspace;
    LofBound bound(density, workspace);
    Random random(0);
    int near = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      Point middle;
      made.data.copy(random.below(made.data.size()), middle);
      const double half = std::exp2(random.uniform(-10, 1));
      std::vector<Axis> axes(2);
      for (std::size_t i = 0; i < axes.size(); ++i) {
        middle.numbers[i] += 0.5 * static_cast<double>(random.below(8)) + half * random.uniform(-1, 1);
        axes[i].low = middle.numbers[i] - half;
        axes[i].high = middle.numbers[i] + half;
      }
      double lowest = kInfinity;
      for (int sample = 0; sample < 40; ++sample) {
        Point point = middle;
        for (double& number : point.numbers) number += half * std::clamp(random.uniform(-1.5, 1.5), -1.0, 1.0);
        lowest = std::min(lowest, density.lof(point, workspace));
      }
      ASSERT_LE(bound.least(axes, middle, lowest), lowest) << "trial " << trial;
      near += bound.least(axes, middle, 0.99 * lowest) > 0.99 * lowest ? 1 : 0;
    }
    EXPECT_GT(near, 750);
  }
}

}  // namespace
}  // namespace elsewise
