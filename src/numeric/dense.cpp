#include "numeric/dense.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/dense.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace elsewise::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;
using std::uint32_t;

template <class T>
using Tag = hn::CappedTag<T, kPadding>;

constexpr size_t kTileRows = 6;
/// Accumulators that fit in the registers beside the weights: 32 registers with AVX-512, 16 otherwise.
constexpr size_t kAccumulators = HWY_MAX_BYTES >= 64 ? 24 : 12;

/// Lists the inputs that are not zero in some row of the batch.
template <class T>
size_t list_live_inputs(const T* wires, size_t stride, size_t rows, size_t inputs, uint32_t* live) {
  const Tag<T> d;
  size_t count = 0;
  for (size_t first = 0; first < inputs; first += hn::Lanes(d)) {
    auto any = hn::Zero(d);
    for (size_t row = 0; row < rows; ++row) any = hn::Max(any, hn::Abs(hn::Load(d, wires + row * stride + first)));
    std::array<std::uint8_t, 8> bytes{};
    hn::StoreMaskBits(d, hn::Ne(any, hn::Zero(d)), bytes.data());
    for (uint32_t bits = bytes[0] | (uint32_t{bytes[1]} << 8U); bits != 0; bits &= bits - 1) {
      live[count++] = static_cast<uint32_t>(first + hwy::Num0BitsBelowLS1Bit_Nonzero32(bits));
    }
  }
  while (count > 0 && live[count - 1] >= inputs) --count;
  return count;
}

template <class T>
struct Tile {
  const DenseLayer<T>& layer;
  T* wires;
  size_t stride;
  const uint32_t* live;
  size_t live_count;
  bool relu;
  bool bias;
};

/// Computes the outputs from `column` on, kVectors vectors at a time while they last, then with narrower tiles.
template <size_t kRows, size_t kVectors, class T>
void multiply(const Tile<T>& tile, size_t column) {
  const Tag<T> d;
  const size_t lanes = hn::Lanes(d);
  const size_t width = tile.layer.stride();
  const T* inputs = tile.wires + tile.layer.first_input;
  for (; column + kVectors * lanes <= width; column += kVectors * lanes) {
    // A tile of one vector waits on its own sums, so five that are left go as three and two.
    if (kVectors == 4 && column + 5 * lanes == width) break;
    hn::Vec<Tag<T>> sums[kRows][kVectors];  // NOLINT(modernize-avoid-c-arrays): std::array drops the alignment
#pragma GCC unroll 16
    for (size_t v = 0; v < kVectors; ++v) {
      const auto bias = tile.bias ? hn::Load(d, tile.layer.bias.data() + column + v * lanes) : hn::Zero(d);
#pragma GCC unroll 16
      for (size_t r = 0; r < kRows; ++r) sums[r][v] = bias;
    }
    for (size_t i = 0; i < tile.live_count; ++i) {
      const size_t input = tile.live[i];
      const T* weights = tile.layer.weights.data() + input * width + column;
#pragma GCC unroll 16
      for (size_t r = 0; r < kRows; ++r) {
        const auto value = hn::Set(d, inputs[r * tile.stride + input]);
#pragma GCC unroll 16
        for (size_t v = 0; v < kVectors; ++v) {
          sums[r][v] = hn::MulAdd(value, hn::Load(d, weights + v * lanes), sums[r][v]);
        }
      }
    }
    const auto floor = tile.relu ? hn::Zero(d) : hn::Set(d, hwy::LowestValue<T>());
#pragma GCC unroll 16
    for (size_t r = 0; r < kRows; ++r) {
      T* outputs = tile.wires + r * tile.stride + tile.layer.first_output + column;
#pragma GCC unroll 16
      for (size_t v = 0; v < kVectors; ++v) hn::Store(hn::Max(floor, sums[r][v]), d, outputs + v * lanes);
    }
  }
  if constexpr (kVectors > 1) {
    if (column < width) multiply<kRows, (kVectors > 4 ? 4 : kVectors - 1)>(tile, column);
  }
}

template <size_t kRows, class T>
void forward_rows(const DenseLayer<T>& layer, Batch<T> batch, uint32_t* live, size_t count) {
  for (; batch.count >= kRows; batch.count -= kRows, batch.wires += kRows * batch.stride) {
    if (batch.pattern == nullptr) {
      count = list_live_inputs(batch.wires + layer.first_input, batch.stride, kRows, layer.inputs, live);
    }
    constexpr size_t kVectors = std::min<size_t>(kRows == 1 ? 8 : 4, kAccumulators / kRows);
    multiply<kRows, kVectors>(
        Tile<T>{layer, batch.wires, batch.stride, live, count, layer.relu && !batch.before_relu, !batch.without_bias},
        0);
  }
  if constexpr (kRows > 1) {
    if (batch.count > 0) forward_rows<(kRows > 2 ? kRows - 2 : 1)>(layer, batch, live, count);
  }
}

template <class T>
void forward_batch(const DenseLayer<T>& layer, Batch<T> batch, uint32_t* live) {
  const size_t count =
      batch.pattern == nullptr ? 0 : list_live_inputs(batch.pattern + layer.first_input, 0, 1, layer.inputs, live);
  forward_rows<kTileRows>(layer, batch, live, count);
}

void forward_float(const DenseLayer<float>& layer, Batch<float> batch, uint32_t* scratch) {
  forward_batch(layer, batch, scratch);
}

void forward_double(const DenseLayer<double>& layer, Batch<double> batch, uint32_t* scratch) {
  forward_batch(layer, batch, scratch);
}

/// Dot products with the same rows of weights that the forward pass read, which are still in the cache.
template <class T>
void backward_row(const DenseLayer<T>& layer, const T* wires, T* gradient, size_t first_sparse, uint32_t* live) {
  const Tag<T> d;
  const size_t width = layer.stride();
  T* above = gradient + layer.first_output;
  for (size_t j = 0; layer.relu && j < width; j += hn::Lanes(d)) {
    const auto active = hn::Gt(hn::Load(d, wires + layer.first_output + j), hn::Zero(d));
    hn::Store(hn::IfThenElseZero(active, hn::Load(d, above + j)), d, above + j);
  }
  size_t count = 0;
  for (size_t i = 0; i < layer.inputs; ++i) {
    const size_t wire = layer.first_input + i;
    live[count] = static_cast<uint32_t>(i);
    count += static_cast<size_t>(wire < first_sparse) | static_cast<size_t>(wires[wire] != 0);
  }
  constexpr size_t kRows = 4;
  std::fill_n(live + count, kRows, 0);
  for (size_t i = 0; i < count; i += kRows) {
    hn::Vec<Tag<T>> sums[kRows];  // NOLINT(modernize-avoid-c-arrays): as above
    for (auto& sum : sums) sum = hn::Zero(d);
    for (size_t j = 0; j < width; j += hn::Lanes(d)) {
      const auto slope = hn::Load(d, above + j);
#pragma GCC unroll 4
      for (size_t r = 0; r < kRows; ++r) {
        sums[r] = hn::MulAdd(slope, hn::Load(d, layer.weights.data() + live[i + r] * width + j), sums[r]);
      }
    }
#pragma GCC unroll 4
    for (size_t r = 0; r < kRows; ++r) {
      if (i + r < count) gradient[layer.first_input + live[i + r]] += hn::GetLane(hn::SumOfLanes(d, sums[r]));
    }
  }
}

void backward_float(const DenseLayer<float>& layer, const float* wires, float* gradient, size_t first_sparse,
                    uint32_t* scratch) {
  backward_row(layer, wires, gradient, first_sparse, scratch);
}

void backward_double(const DenseLayer<double>& layer, const double* wires, double* gradient, size_t first_sparse,
                     uint32_t* scratch) {
  backward_row(layer, wires, gradient, first_sparse, scratch);
}

}  // namespace
}  // namespace elsewise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace elsewise {

HWY_EXPORT(forward_float);
HWY_EXPORT(forward_double);
HWY_EXPORT(backward_float);
HWY_EXPORT(backward_double);

void forward(const DenseLayer<float>& layer, Batch<float> batch, std::uint32_t* scratch) {
  HWY_DYNAMIC_DISPATCH(forward_float)(layer, batch, scratch);
}

void forward(const DenseLayer<double>& layer, Batch<double> batch, std::uint32_t* scratch) {
  HWY_DYNAMIC_DISPATCH(forward_double)(layer, batch, scratch);
}

void backward(const DenseLayer<float>& layer, const float* wires, float* gradient, std::size_t first_sparse,
              std::uint32_t* scratch) {
  HWY_DYNAMIC_DISPATCH(backward_float)(layer, wires, gradient, first_sparse, scratch);
}

void backward(const DenseLayer<double>& layer, const double* wires, double* gradient, std::size_t first_sparse,
              std::uint32_t* scratch) {
  HWY_DYNAMIC_DISPATCH(backward_double)(layer, wires, gradient, first_sparse, scratch);
}

}  // namespace elsewise
#endif
