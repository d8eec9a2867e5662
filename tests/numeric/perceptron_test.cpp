#include "numeric/perceptron.h"

#include <array>

#include "support.h"

namespace elsewise {
namespace {

/// The loss is a fixed weighing of all the outputs of a batch of seven.
TEST(Perceptron, SlopesAgreeWithFiniteDifferences) {
  for_each_simd_target([] {
    constexpr std::size_t kRows = 7;
    Random random(2);
    Perceptron perceptron(std::array<std::size_t, 4>{5, 70, 19, 3}, random);
    Perceptron::Pass pass(perceptron, kRows);
    for (std::size_t r = 0; r < kRows; ++r) {
      for (float& input : pass.inputs(r)) input = static_cast<float>(random.bell());
      for (float& slope : pass.output_slopes(r)) slope = static_cast<float>(20 * random.bell());
    }
    const auto loss = [&] {
      pass.run();
      double sum = 0;
      for (std::size_t i = 0; i < 3 * kRows; ++i) sum += pass.outputs(i / 3)[i % 3] * pass.output_slopes(i / 3)[i % 3];
      return sum;
    };
    const auto check = [&](float& value, float slope) { expect_slope(value, slope, loss); };
    loss();
    pass.back(true);
    std::array<AlignedVector<float>, 3> slopes;
    for (std::size_t l = 0; l < 3; ++l) pass.weight_slopes(l, slopes.at(l));
    for (std::size_t i = 0; i < 5 * kRows; ++i) check(pass.inputs(i / 5)[i % 5], pass.input_slopes(i / 5)[i % 5]);
    for (std::size_t l = 0; l < 3; ++l) {
      auto& layer = perceptron.layers()[l];
      for (std::size_t o = 0; o < layer.outputs; ++o) {
        const std::size_t at = random.below(layer.inputs) * layer.stride() + o;
        check(layer.weights[at], slopes.at(l)[at]);
        check(layer.bias[o], slopes.at(l)[layer.weights.size() + o]);
      }
    }
  });
}

TEST(Adam, TakesTheStepsWorkedOutByHand) {
  // After slopes 2 and -1, the moments are 0.08 / 0.19 and 0.004996 / 0.001999.
  Adam adam(1);
  std::array value{1.0F};
  adam.step(value, std::array{2.0F}, 0.1F);
  EXPECT_NEAR(value[0], 0.9, 1e-5);
  adam.step(value, std::array{-1.0F}, 0.1F);
  EXPECT_NEAR(value[0], 0.9 - 0.1 * (0.08 / 0.19) / std::sqrt(0.004996 / 0.001999), 1e-5);
}

}  // namespace
}  // namespace elsewise
