#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "model/input_wire.h"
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

class BoundNetwork final : public BoundModel {
 public:
  /// `network` takes the numbers in raw units.
  BoundNetwork(Network<double> network, const Space& space, const Dataset& data);

  [[nodiscard]] std::size_t outputs() const override { return exact_.outputs(); }
  [[nodiscard]] std::unique_ptr<Scorer> make_scorer() const override;
  [[nodiscard]] const BoundNetwork* network() const override { return this; }

  /// Its input wires are the raw numbers, then one for each level.
  [[nodiscard]] const Network<double>& exact() const { return exact_; }
  /// The same in float32, with each number less its median and over its range, which keeps float32 accurate.
  [[nodiscard]] const Network<float>& fast() const { return fast_; }

 private:
  class NetworkScorer;

  const Space& space_;
  std::vector<std::size_t> first_level_;
  Network<double> exact_;
  Network<float> fast_;
};

}  // namespace elsewise
