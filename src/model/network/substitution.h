// Bounds on the sums of a ReLU network by substituting lines back to the inputs (CROWN), many sums at a time, each with
// its own tuned slopes. It costs some fifty zonotope passes, and pays where there are too many numbers to split.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "model/network/network.h"
#include "numeric/stop_token.h"

namespace elsewise {

/// The inputs `centre` + reach * u, where u lies between `low` and `high` and, with `has_ball`, has a norm of at
/// most 1.
struct InputSet {
  struct Side {
    std::size_t wire;
    double reach;
    double low;  ///< At most 0, and `high` is at least 0.
    double high;
  };
  std::vector<float> centre;  ///< By input wire.
  std::vector<Side> sides;
  bool has_ball = false;
  bool is_euclidean = true;
};

class Substitution {
 public:
  /// By wire. The caller keeps them true for the layers before the one that it asks about.
  struct Units {
    const float* low;
    const float* high;
    const float* chord;  ///< The slope of the upper line.
    const float* terms;  ///< The size that the rounding error is in proportion to.
  };

  Substitution(const Network<float>& network, Units units);

  /// `tunings` rounds tune the slopes for each unit's range. Once it must `stop`, ranges stay as they are.
  void begin(InputSet inputs, int tunings, StopToken stop);
  [[nodiscard]] bool is_tuned() const { return tunings_ > 1; }
  /// Narrows the range of each unit of a layer whose sign is open. `low` and `high` are by wire.
  void tighten(std::size_t layer, float* low, float* high);
  /// At least weights . scores.
  double most(std::span<const double> weights);

 private:
  static constexpr std::size_t kRows = 48;

  /// Fills best_ for the first `rows` rows of seeds_, which weigh the sums of `layer`.
  void bound_rows(std::size_t layer, std::size_t rows, int tunings);
  void pass_back(std::size_t layer, std::size_t rows);
  void relax(const DenseLayer<float>& layer, std::size_t row);
  void curve_first_layer(std::size_t row);
  /// The largest value of a row's linear function, which also goes to its probe.
  double maximise(std::size_t row);
  void tune_slopes(std::size_t layer, std::size_t rows, float step);
  void measure_first_layer();
  float* row_of(AlignedVector<float>& rows, std::size_t row) const { return &rows[row * stride_]; }

  const Network<float>& network_;
  Units units_;
  std::vector<DenseLayer<float>> transposed_;  ///< Each writes past the last wire.
  std::size_t stride_;
  InputSet inputs_;
  int tunings_ = 0;
  StopToken stop_;

  // The first layer's open units, their sums at the centre, and how far those can move together, in the 2-norm.
  std::vector<std::size_t> first_open_;
  AlignedVector<float> first_sums_;
  double first_radius_ = 0;

  // A row for each bounded sum.
  AlignedVector<float> seeds_;
  AlignedVector<float> gradients_;
  AlignedVector<float> pulls_;  ///< The slope along a unit's output.
  AlignedVector<float> lower_slopes_;
  AlignedVector<float> probes_;
  std::vector<double> constants_;
  std::vector<double> best_;

  AlignedVector<float> products_;
  std::vector<double> gains_;
};

}  // namespace elsewise
