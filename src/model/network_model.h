#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "model/input_wire.h"
#include "model/model.h"
#include "model/network.h"

namespace elsewise {

/// A network, or a linear model, with its scaling and encoding folded in.
class NetworkModel final : public Model {
 public:
  NetworkModel(Outline outline, std::vector<InputWire> wires, Network<double> network)
      : Model(std::move(outline)), wires_(std::move(wires)), network_(std::move(network)) {}

  [[nodiscard]] Structure structure() const override {
    return network_.has_curves() ? Structure::smooth : Structure::pieces;
  }
  [[nodiscard]] std::vector<std::string> describe() const override;
  [[nodiscard]] std::unique_ptr<BoundModel> bind(const Space& space, const Dataset& data,
                                                 std::span<const std::size_t> missing) const override;

 private:
  std::vector<InputWire> wires_;
  Network<double> network_;
};

}  // namespace elsewise
