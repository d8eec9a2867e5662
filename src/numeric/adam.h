#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

namespace elsewise {

/// Kingma and Ba's optimiser, with their constants, for one list of values.
class Adam {
 public:
  explicit Adam(std::size_t size) : means_(size), squares_(size) {}

  void step(std::span<float> values, std::span<const float> gradient, float rate) {
    constexpr float kMeanDecay = 0.9F;
    constexpr float kSquareDecay = 0.999F;
    constexpr float kEpsilon = 1e-8F;
    // Where a gradient stays zero, its moments would decay into denormals, which are slow. This holds them above.
    constexpr float kFloor = 1e-30F;
    mean_weight_ = kMeanDecay * mean_weight_ + (1 - kMeanDecay);
    square_weight_ = kSquareDecay * square_weight_ + (1 - kSquareDecay);
    const float pace = rate / mean_weight_;
    const float spread = 1 / square_weight_;
    float* __restrict means = means_.data();
    float* __restrict squares = squares_.data();
    for (std::size_t i = 0; i < values.size(); ++i) {
      means[i] = kMeanDecay * means[i] + (1 - kMeanDecay) * gradient[i] + kFloor;
      squares[i] = kSquareDecay * squares[i] + (1 - kSquareDecay) * gradient[i] * gradient[i] + kFloor;
      values[i] -= pace * means[i] / (std::sqrt(squares[i] * spread) + kEpsilon);
    }
  }

 private:
  std::vector<float> means_;
  std::vector<float> squares_;
  float mean_weight_ = 0;
  float square_weight_ = 0;
};

}  // namespace elsewise
