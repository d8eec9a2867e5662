#include "model/network/network_part.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "model/band.h"
#include "model/network/attached_network.h"

namespace elsewise {
namespace {

/// How many of a Map's steps there are up to the last that is not affine. Those after it fold into the first layer.
std::size_t curved_steps(const Map& map) {
  return map.steps.rend() - std::find_if_not(map.steps.rbegin(), map.steps.rend(), std::mem_fn(&Step::is_affine));
}

/// Affine steps applied to a wire, without their roundings.
InputForm folded_in(std::size_t wire, std::span<const Step> steps) {
  InputForm form{{{wire, 1}}, 0};
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::to_float) continue;
    form.terms[0].factor *= step.slope(0);
    form.constant = step.apply(form.constant);
  }
  return form;
}

}  // namespace

Traits NetworkPart::traits() const {
  const auto is_flat = [](const Map& map) {
    return std::ranges::any_of(map.steps, &Step::is_flat) && !is_constant(map.steps);
  };
  return {.has_slopes = true,
          .has_steps = std::ranges::any_of(maps_, is_flat),
          .has_bounds = obstacle().empty(),
          .is_affine = network_.layers.size() == 1 && structure() == Structure::pieces};
}

Structure NetworkPart::structure() const {
  const auto is_curved = [](const Map& map) {
    return !map.has_codes() && curved_steps(map) > 0 && !is_constant(map.steps);
  };
  if (std::ranges::any_of(maps_, is_curved)) return Structure::composite;
  return network_.has_curves() ? Structure::smooth : Structure::pieces;
}

std::vector<std::string> NetworkPart::describe() const {
  std::vector<std::string> lines;
  for (const auto& layer : network_.hidden_layers()) {
    lines.push_back(fmt::format("dense, {} {} units", layer.outputs, layer.relu ? "ReLU" : name(layer.curve)));
  }
  lines.push_back(fmt::format("dense, {} output{}", network_.outputs(), network_.outputs() == 1 ? "" : "s"));
  return lines;
}

std::string NetworkPart::obstacle() const {
  for (std::size_t l = 0; l < network_.layers.size(); ++l) {
    if (network_.layers[l].curve == Curve::normalize)
      return fmt::format("layer {} of the network is normalised, and only units that act one by one can be bounded",
                         l + 1);
  }
  return {};
}

std::unique_ptr<AttachedPart> NetworkPart::attach(const Binding& binding) const {
  const Space& space = binding.space();
  const std::vector<std::size_t> first_level = level_wires(space);
  std::vector<CurvedWire> curves;
  std::vector<InputForm> forms;
  for (const Map& map : maps_) {
    InputForm& form = forms.emplace_back();
    const std::size_t feature = binding.feature(map);
    if (binding.is_missing(map)) {
      form.constant = binding.when_missing(map);
    } else if (feature >= space.numbers.size()) {
      std::size_t wire = first_level[feature - space.numbers.size()];
      for (const double value : binding.by_level(map)) {
        if (value != 0) form.terms.push_back({wire, value});
        ++wire;
      }
    } else if (is_constant(map.steps)) {
      form.constant = through(map.steps, 0);
    } else if (const std::size_t count = curved_steps(map); count == 0) {
      form = folded_in(feature, map.steps);
    } else {
      const CurvedWire curve(space, feature, binding.storage(map), std::span(map.steps).first(count));
      const auto place = static_cast<std::size_t>(std::ranges::find(curves, curve) - curves.begin());
      if (place == curves.size()) curves.push_back(curve);
      form = folded_in(first_level.back() + place, std::span(map.steps).subspan(count));
    }
  }
  Network<double> network = change_inputs(network_, forms, first_level.back() + curves.size());
  return std::make_unique<AttachedNetwork>(std::move(network), std::move(curves), binding);
}

}  // namespace elsewise
