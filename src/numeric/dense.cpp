#include "numeric/dense.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/dense.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "numeric/mask_bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace elsewise::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;

template <class T>
using Tag = hn::CappedTag<T, kPadding>;

/// Accumulators that fit in the registers beside the weights: 32 registers with AVX-512, 16 otherwise.
constexpr size_t kAccumulators = HWY_MAX_BYTES >= 64 ? 24 : 12;
constexpr size_t kTileRows = 6;
constexpr size_t kTileVectors = std::min<size_t>(kAccumulators, 13);
/// Tiles of rows that pass over a panel of weights in turn, while it is in the first-level cache.
constexpr size_t kStripTiles = 8;
/// Inputs are taken so many at a time, which keeps a panel that small.
constexpr size_t kChunk = 112;

/// For each set of lanes, as bits, the numbers of those lanes in order.
template <class Lane, size_t kLanes>
alignas(64) constexpr auto kLanesOfSet = [] {
  std::array<std::array<Lane, kLanes>, size_t{1} << kLanes> table{};
  for (size_t set = 0; set < table.size(); ++set) {
    for (size_t lane = 0, count = 0; lane < kLanes; ++lane) {
      if (((set >> lane) & 1U) != 0) table[set][count++] = static_cast<Lane>(lane);
    }
  }
  return table;
}();

/// Moves the chosen lanes to the front. Only AVX-512 has an instruction for it; elsewhere, GCC copies Highway's table
/// to the stack on every call of Compress.
template <class D>
HWY_INLINE hn::Vec<D> compress(D d, hn::Vec<D> values, hn::Mask<D> chosen) {
  if constexpr (HWY_MAX_BYTES >= 64) {
    return hn::Compress(values, chosen);
  } else {
    const auto order = hn::Load(d, kLanesOfSet<hn::TFromD<D>, hn::MaxLanes(D())>[bits_of(d, chosen)].data());
    return hn::TableLookupLanes(values, hn::IndicesFromVec(d, order));
  }
}

/// The inputs of a chunk that matter.
template <class T>
class LiveInputs {
 public:
  using Place = hwy::MakeUnsigned<T>;

  /// Those of the first `count` for which `bits(first)`, a vector of them, is not zero. Each has `width` weights.
  template <class Bits>
  HWY_INLINE void find(size_t count, size_t width, const Bits& bits) {
    const Tag<Place> d;
    const size_t lanes = hn::Lanes(d);
    auto places = hn::Iota(d, 0);
    alignas(64) std::array<Place, kPadding> starts;
    for (size_t lane = 0; lane < lanes; ++lane)
      starts[lane] = static_cast<Place>(lane) * static_cast<Place>(width * sizeof(T));
    auto offsets = hn::Load(d, starts.data());
    size_t size = 0;
    for (size_t first = 0; first < count; first += lanes) {
      const auto is_live = hn::AndNot(hn::Eq(hn::BitCast(d, bits(first)), hn::Zero(d)), hn::FirstN(d, count - first));
      // CompressStore is many times slower on AMD's Zen 4.
      hn::StoreU(compress(d, places, is_live), d, &places_[size]);
      hn::StoreU(compress(d, offsets, is_live), d, &offsets_[size]);
      size += hn::CountTrue(d, is_live);
      places = hn::Add(places, hn::Set(d, lanes));
      offsets = hn::Add(offsets, hn::Set(d, lanes * width * sizeof(T)));
    }
    size_ = size;
  }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t place(size_t i) const { return places_[i]; }
  /// That input's row of weights. Any scalar arithmetic in an inner loop would take slots from the vectors.
  [[nodiscard]] const T* row(const T* weights, size_t i) const {
    return reinterpret_cast<const T*>(reinterpret_cast<const char*>(weights) + offsets_[i]);
  }

 private:
  std::array<Place, kChunk + kPadding> places_;
  std::array<Place, kChunk + kPadding> offsets_;
  size_t size_ = 0;
};

/// Some rows of a batch, and a chunk of the layer's inputs.
template <class T>
struct Strip {
  const T* weights;
  size_t width;
  const T* bias;  ///< What the sums start from; null for zero.
  bool resumes;   ///< They start from the outputs of the last chunk instead.
  bool relu;
  const T* inputs;
  size_t count;
  T* outputs;
  size_t stride;
  const T* pattern;
};

/// Rows that share each load of the weights.
template <class T>
struct Tile {
  /// Pointers that the compiler cannot relate stay in registers, and are not worked out again for every input.
  std::array<const T*, kTileRows> inputs;
  T* outputs;
  LiveInputs<T> live;
};

/// The outputs from `column` on, whose weights start at `panel`.
template <size_t kRows, size_t kVectors, class T>
HWY_NOINLINE void multiply(const Strip<T>& strip, std::span<const Tile<T>> tiles, const T* panel, size_t column) {
  const Tag<T> d;
  const size_t lanes = hn::Lanes(d);
  const size_t stride = strip.stride;
  for (const Tile<T>& tile : tiles) {
    const auto inputs = tile.inputs;
    const size_t count = tile.live.size();
    T* const outputs = tile.outputs + column;
    const bool from_zero = !strip.resumes && strip.bias == nullptr;
    const T* const start = strip.resumes || from_zero ? outputs : strip.bias + column;
    const size_t step = strip.resumes ? stride : 0;
    hn::Vec<Tag<T>> sums[kRows][kVectors];  // NOLINT(modernize-avoid-c-arrays): std::array drops the alignment
#pragma GCC unroll 16
    for (size_t r = 0; r < kRows; ++r) {
#pragma GCC unroll 16
      for (size_t v = 0; v < kVectors; ++v)
        sums[r][v] = from_zero ? hn::Zero(d) : hn::Load(d, start + r * step + v * lanes);
    }
#pragma GCC unroll 2
    for (size_t i = 0; i < count; ++i) {
      const size_t input = tile.live.place(i);
      const T* weights = tile.live.row(panel, i);
#pragma GCC unroll 16
      for (size_t r = 0; r < kRows; ++r) {
        const auto value = hn::Set(d, inputs[r][input]);
#pragma GCC unroll 16
        for (size_t v = 0; v < kVectors; ++v)
          sums[r][v] = hn::MulAdd(value, hn::Load(d, weights + v * lanes), sums[r][v]);
      }
    }
    const auto floor = strip.relu ? hn::Zero(d) : hn::Set(d, hwy::LowestValue<T>());
#pragma GCC unroll 16
    for (size_t r = 0; r < kRows; ++r) {
#pragma GCC unroll 16
      for (size_t v = 0; v < kVectors; ++v) hn::Store(hn::Max(floor, sums[r][v]), d, outputs + r * stride + v * lanes);
    }
  }
}

/// Covers the outputs with panels of nearly equal width, since a narrow one waits on its own sums.
template <size_t kRows, class T, size_t... kLess>
void multiply_all(const Strip<T>& strip, std::span<const Tile<T>> tiles, std::index_sequence<kLess...> /*widths*/) {
  static constexpr std::array kByWidth{&multiply<kRows, kLess + 1, T>...};
  const size_t lanes = hn::Lanes(Tag<T>());
  auto left = static_cast<unsigned>(strip.width / lanes);
  for (unsigned panels = (left + kByWidth.size() - 1) / kByWidth.size(); panels > 0; --panels) {
    const unsigned vectors = left / panels;
    const size_t column = strip.width - left * lanes;
    kByWidth[vectors - 1](strip, tiles, strip.weights + column, column);
    left -= vectors;
  }
}

template <size_t kRows, class T>
void forward_rows(Strip<T> strip, size_t rows) {
  const Tag<T> d;
  std::array<Tile<T>, kRows == kTileRows ? kStripTiles : 1> room;
  while (rows >= kRows) {
    const auto tiles = std::span(room).first(std::min(room.size(), rows / kRows));
    for (Tile<T>& tile : tiles) {
      for (size_t r = 0; r < kRows; ++r) tile.inputs[r] = strip.inputs + r * strip.stride;
      tile.outputs = strip.outputs;
      tile.live.find(strip.count, strip.width, [&](size_t first) HWY_ATTR {
        if (strip.pattern != nullptr) return hn::Load(d, strip.pattern + first);
        auto any = hn::Zero(d);
#pragma GCC unroll 16
        for (size_t r = 0; r < kRows; ++r) any = hn::Or(any, hn::Load(d, tile.inputs[r] + first));
        return any;
      });
      rows -= kRows;
      strip.inputs += kRows * strip.stride;
      strip.outputs += kRows * strip.stride;
    }
    multiply_all<kRows, T>(strip, tiles, std::make_index_sequence<std::min(kTileVectors, kAccumulators / kRows)>());
  }
  if constexpr (kRows > 1) {
    if (rows > 0) forward_rows<(kRows > 4 ? 4 : kRows - 1)>(strip, rows);
  }
}

template <class T>
void forward_batch(const DenseLayer<T>& layer, Batch<T> batch) {
  for (size_t done = 0; done == 0 || done < layer.inputs; done += kChunk) {
    const size_t count = std::min(kChunk, layer.inputs - done);
    const size_t wire = layer.first_input + done;
    // The first chunk adds the bias, and the last applies the ReLU.
    if (batch.sparse != nullptr && done > 0 && done + count < layer.inputs && wire >= batch.sparse->first &&
        wire + count <= batch.sparse->end) {
      const auto next = std::ranges::lower_bound(batch.sparse->live, wire);
      if (next == batch.sparse->live.end() || *next >= wire + count) continue;
    }
    forward_rows<kTileRows>(Strip<T>{.weights = layer.weights.data() + done * layer.stride(),
                                     .width = layer.stride(),
                                     .bias = batch.without_bias ? nullptr : layer.bias.data(),
                                     .resumes = done > 0,
                                     .relu = layer.relu && !batch.before_relu && done + count == layer.inputs,
                                     .inputs = batch.wires + wire,
                                     .count = count,
                                     .outputs = batch.wires + layer.first_output,
                                     .stride = batch.stride,
                                     .pattern = batch.pattern == nullptr ? nullptr : batch.pattern + wire},
                            batch.count);
  }
}

void forward_float(const DenseLayer<float>& layer, Batch<float> batch) { forward_batch(layer, batch); }
void forward_double(const DenseLayer<double>& layer, Batch<double> batch) { forward_batch(layer, batch); }

/// Dot products with the same rows of weights that the forward pass read, which are still in the cache.
template <class T>
void backward_row(const DenseLayer<T>& layer, const T* wires, T* gradient, size_t first_sparse) {
  constexpr size_t kRows = 4;
  const Tag<T> d;
  const size_t width = layer.stride();
  T* above = gradient + layer.first_output;
  for (size_t j = 0; layer.relu && j < width; j += hn::Lanes(d)) {
    const auto active = hn::Gt(hn::Load(d, wires + layer.first_output + j), hn::Zero(d));
    hn::Store(hn::IfThenElseZero(active, hn::Load(d, above + j)), d, above + j);
  }
  LiveInputs<T> live;
  for (size_t done = 0; done < layer.inputs; done += kChunk) {
    const size_t wire = layer.first_input + done;
    live.find(std::min(kChunk, layer.inputs - done), width, [&](size_t first) HWY_ATTR {
      const size_t dense = std::min(hn::Lanes(d), first_sparse - std::min(first_sparse, wire + first));
      return hn::IfThenElse(hn::FirstN(d, dense), hn::Set(d, 1), hn::Load(d, wires + wire + first));
    });
    for (size_t i = 0; i < live.size(); i += kRows) {
      hn::Vec<Tag<T>> sums[kRows];  // NOLINT(modernize-avoid-c-arrays): as above
      std::array<const T*, kRows> weights{};
#pragma GCC unroll 4
      for (size_t r = 0; r < kRows; ++r) {
        sums[r] = hn::Zero(d);
        weights[r] = live.row(layer.weights.data() + done * width, std::min(i + r, live.size() - 1));
      }
      for (size_t j = 0; j < width; j += hn::Lanes(d)) {
        const auto slope = hn::Load(d, above + j);
#pragma GCC unroll 4
        for (size_t r = 0; r < kRows; ++r) sums[r] = hn::MulAdd(slope, hn::Load(d, weights[r] + j), sums[r]);
      }
#pragma GCC unroll 4
      for (size_t r = 0; r < kRows; ++r) {
        if (i + r < live.size()) gradient[wire + live.place(i + r)] += hn::GetLane(hn::SumOfLanes(d, sums[r]));
      }
    }
  }
}

void backward_float(const DenseLayer<float>& layer, const float* wires, float* gradient, size_t first_sparse) {
  backward_row(layer, wires, gradient, first_sparse);
}

void backward_double(const DenseLayer<double>& layer, const double* wires, double* gradient, size_t first_sparse) {
  backward_row(layer, wires, gradient, first_sparse);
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

void forward(const DenseLayer<float>& layer, Batch<float> batch) { HWY_DYNAMIC_DISPATCH(forward_float)(layer, batch); }

void forward(const DenseLayer<double>& layer, Batch<double> batch) {
  HWY_DYNAMIC_DISPATCH(forward_double)(layer, batch);
}

void backward(const DenseLayer<float>& layer, const float* wires, float* gradient, std::size_t first_sparse) {
  HWY_DYNAMIC_DISPATCH(backward_float)(layer, wires, gradient, first_sparse);
}

void backward(const DenseLayer<double>& layer, const double* wires, double* gradient, std::size_t first_sparse) {
  HWY_DYNAMIC_DISPATCH(backward_double)(layer, wires, gradient, first_sparse);
}

}  // namespace elsewise
#endif
