#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "model/head.h"
#include "model/network/network_part.h"

namespace elsewise::model_file {

/// A network as the file has it. Its *values* are the inputs and then each layer's units, with no padding.
struct SourceNetwork {
  struct Layer {
    std::size_t first = 0;        ///< The first value that it reads.
    std::vector<double> weights;  ///< A row for each value that it reads, and a column for each unit.
    std::vector<double> bias;
    Curve curve = Curve::none;  ///< Without one, each layer but the last has a ReLU.

    [[nodiscard]] std::size_t units() const { return bias.size(); }
    [[nodiscard]] std::size_t rows() const { return weights.size() / units(); }
    [[nodiscard]] std::span<const double> row(std::size_t k) const {
      return std::span(weights).subspan(k * units(), units());
    }
  };

  std::vector<Map> inputs;
  std::vector<Layer> layers;

  [[nodiscard]] std::size_t outputs() const { return layers.back().units(); }

  /// Replaces the outputs by some forms of them. This and the others throw InputError past the limit on weights.
  void combine_outputs(std::span<const LinearForm> forms);
};

/// One network whose outputs are those of each in turn.
SourceNetwork side_by_side(std::vector<SourceNetwork> networks);

SourceNetwork source_of(const NetworkPart& part);
std::shared_ptr<const NetworkPart> part_of(SourceNetwork source);

}  // namespace elsewise::model_file
