#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "numeric/adam.h"
#include "numeric/dense.h"
#include "numeric/random.h"
#include "numeric/sweep.h"

namespace elsewise {

/// A chain of dense layers with ReLUs between them, which can be trained.
class Perceptron {
 public:
  /// `widths` starts with the inputs. The last layer starts near zero.
  Perceptron(std::span<const std::size_t> widths, Random& random);

  /// The values and slopes of a batch.
  class Pass {
   public:
    Pass(const Perceptron& perceptron, std::size_t rows);

    [[nodiscard]] std::span<float> inputs(std::size_t row) { return part(values_, row, 0); }
    [[nodiscard]] std::span<const float> outputs(std::size_t row) { return part(values_, row, last()); }
    /// The loss's slopes: to be filled in before back(), and as it leaves them.
    [[nodiscard]] std::span<float> output_slopes(std::size_t row) { return part(slopes_, row, last()); }
    [[nodiscard]] std::span<const float> input_slopes(std::size_t row) { return part(slopes_, row, 0); }

    void run();
    /// With `to_inputs` false, it stops where the weights' slopes can be had.
    void back(bool to_inputs);
    /// The slopes along a layer's weights, and then its biases, summed over the batch.
    void weight_slopes(std::size_t layer, AlignedVector<float>& slopes);

   private:
    [[nodiscard]] std::size_t last() const { return perceptron_.layers_.size(); }
    std::span<float> part(AlignedVector<float>& all, std::size_t row, std::size_t stage) const;

    const Perceptron& perceptron_;
    std::size_t rows_;
    std::size_t stride_;
    AlignedVector<float> values_;
    AlignedVector<float> slopes_;
  };

  /// Adam on all the weights.
  class Trainer {
   public:
    explicit Trainer(Perceptron& perceptron);
    /// One step, by a Pass that has gone back.
    void step(Pass& pass, float rate);

   private:
    Perceptron& perceptron_;
    std::vector<Adam> optimisers_;
    AlignedVector<float> slopes_;
  };

  [[nodiscard]] std::span<DenseLayer<float>> layers() { return layers_; }

 private:
  std::vector<DenseLayer<float>> layers_;
  std::vector<AlignedVector<float>> transposed_;
};

}  // namespace elsewise
