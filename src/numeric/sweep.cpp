#include "numeric/sweep.h"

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
template <size_t kRows, size_t kVectors>
void product_tiles(const Strided& left, const MatrixView<const float>& right, const MatrixView<float>& result,
                   size_t row, size_t column) {
  using Floats = hn::CappedTag<float, kPadding>;
  const Floats d;
  const size_t lanes = hn::Lanes(d);
  for (; column + kVectors * lanes <= result.width; column += kVectors * lanes) {
    hn::Vec<Floats> sums[kRows][kVectors];  // NOLINT(modernize-avoid-c-arrays): std::array drops the alignment
#pragma GCC unroll 32
    for (size_t i = 0; i < kRows * kVectors; ++i) sums[i / kVectors][i % kVectors] = hn::Zero(d);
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
    for (size_t i = 0; i < kRows * kVectors; ++i) {
      hn::Store(sums[i / kVectors][i % kVectors], d,
                result.first + (row + i / kVectors) * result.stride + column + i % kVectors * lanes);
    }
  }
  if constexpr (kVectors > 1) product_tiles<kRows, kVectors - 1>(left, right, result, row, column);
}

void product_floats(Strided left, MatrixView<const float> right, MatrixView<float> result) {
  constexpr size_t kRows = 4;
  constexpr size_t kVectors = HWY_MAX_BYTES >= 64 ? 4 : 3;
  size_t row = 0;
  for (; row + kRows <= result.count; row += kRows) product_tiles<kRows, kVectors>(left, right, result, row, 0);
  for (; row < result.count; ++row) product_tiles<1, 1>(left, right, result, row, 0);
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
void scale_columns(MatrixView<float> rows, const float* factors) { HWY_DYNAMIC_DISPATCH(scale_floats)(rows, factors); }
void scale_columns(MatrixView<double> rows, const double* factors) {
  HWY_DYNAMIC_DISPATCH(scale_doubles)(rows, factors);
}

}  // namespace elsewise
#endif
