#include "model/network_model.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/bound_network.h"

namespace elsewise {

std::vector<std::string> NetworkModel::describe() const {
  std::vector<std::string> lines;
  for (const auto& layer : std::span(network_.layers).first(network_.layers.size() - 1)) {
    lines.push_back(fmt::format("dense, {} {} units", layer.outputs, layer.relu ? "ReLU" : name(layer.curve)));
  }
  lines.push_back(fmt::format("dense, {} output{}", network_.outputs(), network_.outputs() == 1 ? "" : "s"));
  return lines;
}

std::unique_ptr<BoundModel> NetworkModel::bind(const Space& space, const Dataset& data,
                                               std::span<const std::size_t> missing) const {
  const std::vector<std::size_t> first_level = level_wires(space);
  const std::vector<std::size_t> features = space.features_by_input();
  std::vector<InputForm> forms(wires_.size());
  for (std::size_t w = 0; w < wires_.size(); ++w) {
    const InputWire& wire = wires_[w];
    const std::size_t feature = features[wire.input];
    if (std::ranges::count(missing, feature) > 0) {
      forms[w].constant = wire.without(space, feature);
    } else if (feature < space.numbers.size()) {
      forms[w].terms.push_back({feature, 1});
    } else {
      const std::size_t c = feature - space.numbers.size();
      const Category& category = space.categories[c];
      for (std::size_t l = 0; l < category.levels.size(); ++l) {
        const double value = wire.at(category, category.levels[l], signature().inputs[wire.input].storage);
        if (value != 0) forms[w].terms.push_back({first_level[c] + l, value});
      }
    }
  }
  return std::make_unique<BoundNetwork>(change_inputs(network_, forms, first_level.back()), space, data);
}

}  // namespace elsewise
