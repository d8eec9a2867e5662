// Kernels for dense layers, dispatched at run time to the widest SIMD target that the CPU has.
#pragma once

#include <cstddef>
#include <new>
#include <vector>

#include "numeric/curve.h"

namespace elsewise {

/// Rows of weights and activations are padded to this many values, so that no kernel has a scalar tail.
inline constexpr std::size_t kPadding = 16;
constexpr std::size_t padded(std::size_t count) { return (count + kPadding - 1) / kPadding * kPadding; }

/// Starts arrays on a cache line, so that no vector load straddles two.
template <class T>
struct CacheLineAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{64};
  CacheLineAllocator() = default;
  template <class U>
  explicit CacheLineAllocator(const CacheLineAllocator<U>& /*other*/) {}
  T* allocate(std::size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), kAlignment)); }
  void deallocate(T* values, std::size_t /*count*/) { ::operator delete(values, kAlignment); }
  bool operator==(const CacheLineAllocator&) const = default;
};
template <class T>
using AlignedVector = std::vector<T, CacheLineAllocator<T>>;

/// An affine map within a row of values ("wires"): it reads one range of them and writes a later one.
template <class T>
struct DenseLayer {
  std::size_t first_input = 0;  ///< A multiple of kPadding, as is first_output.
  std::size_t inputs = 0;
  std::size_t first_output = 0;
  std::size_t outputs = 0;
  bool relu = false;
  AlignedVector<T> weights;   ///< A padded row for each input.
  AlignedVector<T> bias;      ///< Padded.
  Curve curve = Curve::none;  ///< Instead of a ReLU. The kernels leave it to their caller.

  [[nodiscard]] std::size_t stride() const { return padded(outputs); }
  [[nodiscard]] T weight(std::size_t input, std::size_t output) const { return weights[input * stride() + output]; }
};

/// The layer's weights with a padded row for each output.
inline void transpose(const DenseLayer<float>& layer, AlignedVector<float>& rows) {
  const std::size_t width = padded(layer.inputs);
  rows.resize(layer.outputs * width);
  for (std::size_t o = 0; o < layer.outputs; ++o) {
    for (std::size_t i = 0; i < layer.inputs; ++i) rows[o * width + i] = layer.weight(i, o);
  }
}

/// A run of wires that are zero in every row of a batch, but for a few.
struct SparseWires {
  std::size_t first = 0;
  std::size_t end = 0;
  std::vector<std::size_t> live{};  ///< Those few, in order.
};

/// `count` rows of wires, each `stride` long.
template <class T>
struct Batch {
  T* wires;
  std::size_t stride;
  std::size_t count;
  bool before_relu = false;  ///< Gives the sums, even in a layer that has a ReLU.
  bool without_bias = false;
  /// Wires, or null. An input that is zero in these is zero in every row, which saves looking at each.
  const T* pattern = nullptr;
  const SparseWires* sparse = nullptr;  ///< Saves looking at the others at all.
};

/// Applies the layer to every row. Inputs that are zero cost nothing, and a row's result does not depend on the
/// rest of its batch.
void forward(const DenseLayer<float>& layer, Batch<float> batch);
void forward(const DenseLayer<double>& layer, Batch<double> batch);

/// Adds the layer's share to the gradient on its inputs, from the gradient on its outputs, for one row. An input
/// at or past `first_sparse` whose wire is zero is skipped: it is an inactive unit, or a level.
void backward(const DenseLayer<float>& layer, const float* wires, float* gradient, std::size_t first_sparse);
void backward(const DenseLayer<double>& layer, const double* wires, double* gradient, std::size_t first_sparse);

}  // namespace elsewise
