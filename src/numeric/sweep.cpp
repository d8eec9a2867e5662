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
void sum_sizes_of(Rows<const T> rows, const T* factors, T* sums) {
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
void scale_columns_of(Rows<T> rows, const T* factors) {
  const hn::CappedTag<T, kPadding> d;
  for (size_t r = 0; r < rows.count; ++r) {
    T* row = rows.first + r * rows.stride;
    for (size_t j = 0; j < rows.width; j += hn::Lanes(d)) {
      hn::Store(hn::Mul(hn::Load(d, row + j), hn::Load(d, factors + j)), d, row + j);
    }
  }
}

void sum_floats(Rows<const float> rows, const float* factors, float* sums) { sum_sizes_of(rows, factors, sums); }
void sum_doubles(Rows<const double> rows, const double* factors, double* sums) { sum_sizes_of(rows, factors, sums); }
void scale_floats(Rows<float> rows, const float* factors) { scale_columns_of(rows, factors); }
void scale_doubles(Rows<double> rows, const double* factors) { scale_columns_of(rows, factors); }

}  // namespace
}  // namespace elsewise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace elsewise {

HWY_EXPORT(sum_floats);
HWY_EXPORT(sum_doubles);
HWY_EXPORT(scale_floats);
HWY_EXPORT(scale_doubles);

void sum_sizes(Rows<const float> rows, const float* factors, float* sums) {
  HWY_DYNAMIC_DISPATCH(sum_floats)(rows, factors, sums);
}
void sum_sizes(Rows<const double> rows, const double* factors, double* sums) {
  HWY_DYNAMIC_DISPATCH(sum_doubles)(rows, factors, sums);
}
void scale_columns(Rows<float> rows, const float* factors) { HWY_DYNAMIC_DISPATCH(scale_floats)(rows, factors); }
void scale_columns(Rows<double> rows, const double* factors) { HWY_DYNAMIC_DISPATCH(scale_doubles)(rows, factors); }

}  // namespace elsewise
#endif
