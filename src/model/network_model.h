#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "model/model.h"
#include "model/network.h"

namespace elsewise {

/// What an input wire carries: an input's raw value, or whether it has one level of its encoder.
struct InputWire {
  std::size_t input = 0;
  int level = -1;  ///< -1 for the value.
};

/// A ReLU network with its scaling and encoding folded in.
class NetworkModel final : public Model {
 public:
  NetworkModel(Signature signature, std::vector<std::string> classes, std::vector<InputWire> wires,
               Network<double> network)
      : signature_(std::move(signature)),
        classes_(std::move(classes)),
        wires_(std::move(wires)),
        network_(std::move(network)) {}

  [[nodiscard]] const Signature& signature() const override { return signature_; }
  [[nodiscard]] const std::vector<std::string>& classes() const override { return classes_; }
  [[nodiscard]] std::vector<std::string> describe() const override;
  [[nodiscard]] std::unique_ptr<BoundModel> bind(const Space& space, const Dataset& data) const override;

 private:
  Signature signature_;
  std::vector<std::string> classes_;
  std::vector<InputWire> wires_;
  Network<double> network_;
};

}  // namespace elsewise
