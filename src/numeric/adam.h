#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "numeric/sweep.h"

namespace elsewise {

/// Kingma and Ba's optimiser, with their constants, for one list of values.
class Adam {
 public:
  explicit Adam(std::size_t size) : means_(size), squares_(size) {}

  void step(std::span<float> values, std::span<const float> gradient, float rate) {
    mean_weight_ = kMeanDecay * mean_weight_ + (1 - kMeanDecay);
    square_weight_ = kSquareDecay * square_weight_ + (1 - kSquareDecay);
    adam_step({values.data(), gradient.data(), means_.data(), squares_.data(), values.size(), rate / mean_weight_,
               1 / square_weight_});
  }

 private:
  std::vector<float> means_;
  std::vector<float> squares_;
  float mean_weight_ = 0;
  float square_weight_ = 0;
};

}  // namespace elsewise
