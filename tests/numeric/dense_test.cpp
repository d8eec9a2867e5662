#include <Eigen/Core>

#include "model/network/network.h"
#include "support.h"

namespace elsewise {
namespace {

template <class T>
Network<T> random_layer(std::size_t inputs, std::size_t outputs, bool relu) {
  Random random(inputs * outputs);
  Network<T> network{inputs, {}};
  auto& layer = network.add_layer(0, inputs, outputs, relu);
  for (std::size_t o = 0; o < outputs; ++o) {
    layer.bias[o] = static_cast<T>(random.bell());
    for (std::size_t i = 0; i < inputs; ++i) layer.weights[i * layer.stride() + o] = static_cast<T>(random.bell());
  }
  return network;
}

template <class T>
Eigen::MatrixXd matrix_of(const T* values, std::size_t rows, std::size_t columns, std::size_t stride) {
  Eigen::MatrixXd matrix(rows, columns);
  for (Eigen::Index r = 0; r < matrix.rows(); ++r) {
    for (Eigen::Index c = 0; c < matrix.cols(); ++c) matrix(r, c) = values[r * stride + c];
  }
  return matrix;
}

/// Half of the values are zero, and the sizes of the others differ widely.
template <class T>
void fill_inputs(Activations<T>& wires, std::size_t rows, std::size_t inputs) {
  Random random(rows);
  for (std::size_t r = 0; r < rows; ++r) {
    for (std::size_t i = 0; i < inputs; ++i) {
      wires.row(r)[i] = random.chance(0.5) ? 0 : static_cast<T>(random.bell() * std::exp2(random.uniform(-6, 1)));
    }
  }
}

template <class T>
void check_forward(std::size_t inputs, std::size_t outputs, std::size_t rows, double tolerance) {
  const bool relu = rows % 2 == 1;
  const auto network = random_layer<T>(inputs, outputs, relu);
  const auto& layer = network.layers[0];
  Activations<T> wires(network, rows);
  fill_inputs(wires, rows, inputs);
  wires.run(rows);

  Eigen::MatrixXd expected = matrix_of(wires.row(0), rows, inputs, network.wires())
                                 .lazyProduct(matrix_of(layer.weights.data(), inputs, outputs, layer.stride()));
  expected.rowwise() += matrix_of(layer.bias.data(), 1, outputs, 0).row(0);
  if (relu) expected = expected.cwiseMax(0);
  EXPECT_LT((matrix_of(wires.scores(0), rows, outputs, network.wires()) - expected).cwiseAbs().maxCoeff(), tolerance);

  Activations<T> alone(network, 1);
  for (std::size_t r = 0; r < rows; ++r) {
    std::copy_n(wires.row(r), inputs, alone.row(0));
    alone.run(1);
    EXPECT_TRUE(std::equal(alone.scores(0), alone.scores(0) + outputs, wires.scores(r))) << "depends on its batch";
  }
}

TEST(Dense, ForwardAgreesWithEigenOnEveryTargetAndInEveryBatch) {
  for_each_simd_target([] {
    for (const std::size_t outputs : {1, 17, 48, 100, 200}) {
      for (const std::size_t rows : {1, 2, 3, 5, 6, 11, 16, 41}) {
        check_forward<float>(rows * 7, outputs, rows, 2e-5);
        check_forward<double>(rows * 7, outputs, rows, 1e-13);
      }
    }
  });
}

TEST(Dense, BackwardAgreesWithEigenOnEveryTarget) {
  for_each_simd_target([] {
    for (const std::size_t size : {1, 3, 18, 101, 300}) {
      const auto network = random_layer<float>(size, size + 2, true);
      const auto& layer = network.layers[0];
      Activations<float> wires(network, 1);
      fill_inputs(wires, 1, size);
      wires.run(1);
      AlignedVector<float> gradient(network.wires());
      std::fill_n(&gradient[layer.first_output], layer.outputs, 0.5F);
      const std::size_t dense = size / 2;
      backward(layer, wires.row(0), gradient.data(), dense);

      const Eigen::MatrixXd above = matrix_of(wires.scores(0), layer.outputs, 1, 1).cwiseSign() * 0.5;
      const Eigen::MatrixXd expected =
          matrix_of(layer.weights.data(), size, layer.outputs, layer.stride()).lazyProduct(above);
      for (std::size_t i = 0; i < size; ++i) {
        EXPECT_NEAR(gradient[i], i < dense || wires.row(0)[i] != 0 ? expected(i, 0) : 0, 1e-5);
      }
    }
  });
}

}  // namespace
}  // namespace elsewise
