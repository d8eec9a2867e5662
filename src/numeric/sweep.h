// Kernels on plain matrices. Like the dense kernels, they take padded rows.
#pragma once

#include <cstddef>

namespace elsewise {

/// `count` rows of `width` values, `stride` apart. All start on a cache line, and the width is padded.
template <class T>
struct MatrixView {
  T* first;
  std::size_t stride;
  std::size_t count;
  std::size_t width;
};

/// sums[j] = the sum over the rows of factor * |row[j]|. Without `factors`, each is 1.
void sum_sizes(MatrixView<const float> rows, const float* factors, float* sums);
void sum_sizes(MatrixView<const double> rows, const double* factors, double* sums);

/// A matrix whose element (r, k) is first[r * row_step + k * step].
struct Strided {
  const float* first;
  std::size_t row_step;
  std::size_t step;
};

/// result = left * right
void product(Strided left, MatrixView<const float> right, MatrixView<float> result);
/// result += left * right
void add_product(Strided left, MatrixView<const float> right, MatrixView<float> result);

/// row[j] = 0 unless the same place of `values`, which is laid out alike, is above 0.
void keep_where_positive(MatrixView<float> rows, const float* values);

/// One step of Adam, with its corrections for the start folded into `pace` and `spread`. No padding is needed.
struct AdamStep {
  float* values;
  const float* gradient;
  float* means;
  float* squares;
  std::size_t count;
  float pace;
  float spread;
};
inline constexpr float kMeanDecay = 0.9F;
inline constexpr float kSquareDecay = 0.999F;
void adam_step(const AdamStep& step);

/// row[j] *= factors[j]
void scale_columns(MatrixView<float> rows, const float* factors);
void scale_columns(MatrixView<double> rows, const double* factors);

}  // namespace elsewise
