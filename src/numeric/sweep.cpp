#include "numeric/sweep.h"

#include <cmath>

#include "numeric/dense.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/sweep.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace elsewise::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;

template <class T>
void sum_sizes_of(MatrixView<const T> rows, const T* factors, T* sums) {
  const hn::CappedTag<T, kPadding> d;
  for (size_t j = 0; j < rows.width; j += hn::Lanes(d)) hn::Store(hn::Zero(d), d, sums + j);
  for (size_t r = 0; r < rows.count; ++r) {
    if (factors != nullptr && factors[r] == 0) continue;
    const auto factor = hn::Set(d, factors != nullptr ? factors[r] : 1);
    const T* row = rows.first + r * rows.stride;
    for (size_t j = 0; j < rows.width; j += hn::Lanes(d)) {
      hn::Store(hn::MulAdd(factor, hn::Abs(hn::Load(d, row + j)), hn::Load(d, sums + j)), d, sums + j);
    }
  }
}

template <class T>
void scale_columns_of(MatrixView<T> rows, const T* factors) {
  const hn::CappedTag<T, kPadding> d;
  for (size_t r = 0; r < rows.count; ++r) {
    T* row = rows.first + r * rows.stride;
    for (size_t j = 0; j < rows.width; j += hn::Lanes(d)) {
      hn::Store(hn::Mul(hn::Load(d, row + j), hn::Load(d, factors + j)), d, row + j);
    }
  }
}

/// The result's rows from `row` on and its columns from `column` on, in tiles of this size while they last, then
/// smaller.
template <size_t kRows, size_t kVectors, bool kAdds>
void product_tiles(const Strided& left, const MatrixView<const float>& right, const MatrixView<float>& result,
                   size_t row, size_t column) {
  using Floats = hn::CappedTag<float, kPadding>;
  const Floats d;
  const size_t lanes = hn::Lanes(d);
  for (; column + kVectors * lanes <= result.width; column += kVectors * lanes) {
    const auto place = [&](size_t i) {
      return result.first + (row + i / kVectors) * result.stride + column + i % kVectors * lanes;
    };
    hn::Vec<Floats> sums[kRows][kVectors];  // NOLINT(modernize-avoid-c-arrays): std::array drops the alignment
#pragma GCC unroll 32
    for (size_t i = 0; i < kRows * kVectors; ++i)
      sums[i / kVectors][i % kVectors] = kAdds ? hn::Load(d, place(i)) : hn::Zero(d);
    for (size_t k = 0; k < right.count; ++k) {
#pragma GCC unroll 8
      for (size_t r = 0; r < kRows; ++r) {
        const auto value = hn::Set(d, left.first[(row + r) * left.row_step + k * left.step]);
#pragma GCC unroll 8
        for (size_t v = 0; v < kVectors; ++v) {
          sums[r][v] = hn::MulAdd(value, hn::Load(d, right.first + k * right.stride + column + v * lanes), sums[r][v]);
        }
      }
    }
#pragma GCC unroll 32
    for (size_t i = 0; i < kRows * kVectors; ++i) hn::Store(sums[i / kVectors][i % kVectors], d, place(i));
  }
  if constexpr (kVectors > 1) product_tiles<kRows, kVectors - 1, kAdds>(left, right, result, row, column);
}

template <bool kAdds>
void product_of(const Strided& left, const MatrixView<const float>& right, const MatrixView<float>& result) {
  constexpr size_t kRows = 4;
  constexpr size_t kVectors = HWY_MAX_BYTES >= 64 ? 4 : 3;
  size_t row = 0;
  for (; row + kRows <= result.count; row += kRows) product_tiles<kRows, kVectors, kAdds>(left, right, result, row, 0);
  for (; row < result.count; ++row) product_tiles<1, kVectors, kAdds>(left, right, result, row, 0);
}

void product_floats(Strided left, MatrixView<const float> right, MatrixView<float> result) {
  product_of<false>(left, right, result);
}
void add_product_floats(Strided left, MatrixView<const float> right, MatrixView<float> result) {
  product_of<true>(left, right, result);
}

void keep_floats(MatrixView<float> rows, const float* values) {
  const hn::CappedTag<float, kPadding> d;
  for (size_t r = 0; r < rows.count; ++r) {
    for (size_t at = r * rows.stride; at < r * rows.stride + rows.width; at += hn::Lanes(d)) {
      const auto is_positive = hn::Gt(hn::Load(d, values + at), hn::Zero(d));
      hn::Store(hn::IfThenElseZero(is_positive, hn::Load(d, rows.first + at)), d, rows.first + at);
    }
  }
}

/// The compiler vectorises this for each target.
void adam_floats(const AdamStep& step) {
  constexpr float kEpsilon = 1e-8F;
  // Where a gradient stays zero, its moments would decay into denormals, which are slow. This holds them above.
  constexpr float kFloor = 1e-30F;
  float* HWY_RESTRICT values = step.values;
  const float* HWY_RESTRICT gradient = step.gradient;
  float* HWY_RESTRICT means = step.means;
  float* HWY_RESTRICT squares = step.squares;
  const float pace = step.pace;
  const float spread = step.spread;
  for (size_t i = 0; i < step.count; ++i) {
    means[i] = kMeanDecay * means[i] + (1 - kMeanDecay) * gradient[i] + kFloor;
    squares[i] = kSquareDecay * squares[i] + (1 - kSquareDecay) * gradient[i] * gradient[i] + kFloor;
    values[i] -= pace * means[i] / (std::sqrt(squares[i] * spread) + kEpsilon);
  }
}

void sum_floats(MatrixView<const float> rows, const float* factors, float* sums) { sum_sizes_of(rows, factors, sums); }
void sum_doubles(MatrixView<const double> rows, const double* factors, double* sums) {
  sum_sizes_of(rows, factors, sums);
}
void scale_floats(MatrixView<float> rows, const float* factors) { scale_columns_of(rows, factors); }
void scale_doubles(MatrixView<double> rows, const double* factors) { scale_columns_of(rows, factors); }

}  // namespace
}  // namespace elsewise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace elsewise {

HWY_EXPORT(product_floats);
HWY_EXPORT(add_product_floats);
HWY_EXPORT(keep_floats);
HWY_EXPORT(adam_floats);
HWY_EXPORT(sum_floats);
HWY_EXPORT(sum_doubles);
HWY_EXPORT(scale_floats);
HWY_EXPORT(scale_doubles);

void sum_sizes(MatrixView<const float> rows, const float* factors, float* sums) {
  HWY_DYNAMIC_DISPATCH(sum_floats)(rows, factors, sums);
}
void sum_sizes(MatrixView<const double> rows, const double* factors, double* sums) {
  HWY_DYNAMIC_DISPATCH(sum_doubles)(rows, factors, sums);
}
void product(Strided left, MatrixView<const float> right, MatrixView<float> result) {
  HWY_DYNAMIC_DISPATCH(product_floats)(left, right, result);
}
void add_product(Strided left, MatrixView<const float> right, MatrixView<float> result) {
  HWY_DYNAMIC_DISPATCH(add_product_floats)(left, right, result);
}
void keep_where_positive(MatrixView<float> rows, const float* values) {
  HWY_DYNAMIC_DISPATCH(keep_floats)(rows, values);
}
void adam_step(const AdamStep& step) { HWY_DYNAMIC_DISPATCH(adam_floats)(step); }
void scale_columns(MatrixView<float> rows, const float* factors) { HWY_DYNAMIC_DISPATCH(scale_floats)(rows, factors); }
void scale_columns(MatrixView<double> rows, const double* factors) {
  HWY_DYNAMIC_DISPATCH(scale_doubles)(rows, factors);
}

}  // namespace elsewise
#endif
