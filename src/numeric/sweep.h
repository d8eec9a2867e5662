// Kernels that go once over the rows of a matrix, column by column. Like the dense kernels, they take padded rows.
#pragma once

#include <cstddef>

namespace elsewise {

/// `count` rows of `width` values, `stride` apart. All start on a cache line, and the width is padded.
template <class T>
struct Rows {
  T* first;
  std::size_t stride;
  std::size_t count;
  std::size_t width;
};

/// sums[j] = the sum over the rows of factor * |row[j]|. Without `factors`, each is 1.
void sum_sizes(Rows<const float> rows, const float* factors, float* sums);
void sum_sizes(Rows<const double> rows, const double* factors, double* sums);

/// row[j] *= factors[j]
void scale_columns(Rows<float> rows, const float* factors);
void scale_columns(Rows<double> rows, const double* factors);

}  // namespace elsewise
