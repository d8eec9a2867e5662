#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "model/model.h"
#include "model/network.h"

namespace elsewise {

/// A bound network's input wires are the numbers, then a wire for each level. This gives each category's first wire,
/// and then the number of wires.
std::vector<std::size_t> level_wires(const Space& space);

template <class T>
void set_levels(std::span<const int> levels, std::span<const std::size_t> first_level, T* wires) {
  std::fill(wires + first_level.front(), wires + first_level.back(), T{0});
  for (std::size_t c = 0; c < levels.size(); ++c) wires[first_level[c] + levels[c]] = 1;
}

/// The value that an input of this type receives.
inline double as_stored(double value, Storage storage) {
  return storage == Storage::float32 ? static_cast<float>(value) : value;
}

class BoundNetwork final : public BoundModel {
 public:
  /// `network` takes the numbers in raw units.
  BoundNetwork(Network<double> network, const Space& space, const Dataset& data);

  [[nodiscard]] std::size_t outputs() const override { return exact_.outputs(); }
  [[nodiscard]] const Network<double>& network() const override { return exact_; }
  [[nodiscard]] const Network<float>& fast_network() const override { return fast_; }
  [[nodiscard]] std::unique_ptr<Scorer> make_scorer() const override;
  [[nodiscard]] double usual_rounding_error() const override { return rounding_error_; }

 private:
  class NetworkScorer;

  [[nodiscard]] double measure_rounding(const Dataset& data) const;

  const Space& space_;
  std::vector<std::size_t> first_level_;
  Network<double> exact_;
  Network<float> fast_;  ///< Takes the numbers encoded, which keeps float32 accurate.
  double rounding_error_;
};

}  // namespace elsewise
