#include "model/network_model.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/bound_network.h"

namespace elsewise {

std::vector<std::string> NetworkModel::describe() const {
  std::vector<std::string> lines;
  for (const auto& layer : network_.layers) {
    lines.push_back(layer.relu ? fmt::format("dense, {} ReLU units", layer.outputs)
                               : fmt::format("dense, {} logit{}", layer.outputs, layer.outputs == 1 ? "" : "s"));
  }
  return lines;
}

std::unique_ptr<BoundModel> NetworkModel::bind(const Space& space, const Dataset& data) const {
  const std::vector<std::size_t> first_level = level_wires(space);
  std::vector<InputForm> forms(wires_.size());
  for (std::size_t w = 0; w < wires_.size(); ++w) {
    const auto [input, encoded] = wires_[w];
    const auto number = std::ranges::find(space.numbers, input, &Number::input);
    if (number != space.numbers.end()) forms[w].terms.push_back({std::size_t(number - space.numbers.begin()), 1});
    for (std::size_t c = 0; c < space.categories.size(); ++c) {
      const Category& category = space.categories[c];
      const auto place = std::ranges::find(category.inputs, input);
      for (std::size_t l = 0; place != category.inputs.end() && l < category.levels.size(); ++l) {
        const Level& level = category.levels[l];
        if (encoded >= 0 && level.encoded == encoded) forms[w].terms.push_back({first_level[c] + l, 1});
        if (encoded >= 0 || category.is_text()) continue;
        const double value = level.values[place - category.inputs.begin()];
        forms[w].terms.push_back({first_level[c] + l, as_stored(value, signature_.inputs[input].storage)});
      }
    }
  }
  return std::make_unique<BoundNetwork>(change_inputs(network_, forms, first_level.back()), space, data);
}

}  // namespace elsewise
