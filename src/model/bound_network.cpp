#include "model/bound_network.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <limits>
#include <utility>

#include "elsewise/error.h"

namespace elsewise {
namespace {

/// Data rows on which float32 is compared with double.
constexpr std::size_t kRoundingSample = 128;

Network<double> on_encoded_numbers(const Network<double>& network, const Space& space) {
  std::vector<InputForm> forms;
  for (const Number& number : space.numbers) forms.push_back({{{forms.size(), number.range()}}, number.median});
  while (forms.size() < network.inputs) forms.push_back({{{forms.size(), 1}}, 0});
  return change_inputs(network, forms, network.inputs);
}

}  // namespace

std::vector<std::size_t> level_wires(const Space& space) {
  std::vector<std::size_t> first{space.numbers.size()};
  for (const Category& category : space.categories) first.push_back(first.back() + category.levels.size());
  return first;
}

class BoundNetwork::NetworkScorer final : public Scorer {
 public:
  explicit NetworkScorer(const BoundNetwork& model)
      : model_(model), fast_(model.fast_, kBatch), exact_(model.exact_, 1), gradient_(model.fast_.wires()) {
    for (const Number& number : model.space_.numbers) scales_.push_back(1 / number.range());
  }

  void score(std::span<const Point> points, std::span<double> scores) override {
    assert(points.size() <= kBatch);
    for (std::size_t p = 0; p < points.size(); ++p) {
      for (std::size_t i = 0; i < scales_.size(); ++i) {
        fast_.row(p)[i] = static_cast<float>((points[p].numbers[i] - model_.space_.numbers[i].median) * scales_[i]);
      }
      set_levels(points[p].levels, model_.first_level_, fast_.row(p));
    }
    fast_.run(points.size());
    const std::size_t outputs = model_.outputs();
    for (std::size_t p = 0; p < points.size(); ++p) std::copy_n(fast_.scores(p), outputs, &scores[p * outputs]);
  }

  void gradient(std::size_t index, std::span<const double> weights, std::span<double> slopes) override {
    const auto& layers = model_.fast_.layers;
    std::ranges::fill(gradient_, 0);
    std::ranges::copy(weights, &gradient_[layers.back().first_output]);
    for (std::size_t l = layers.size(); l-- > 0;) {
      backward(layers[l], fast_.row(index), gradient_.data(), scales_.size(), fast_.scratch());
    }
    for (std::size_t i = 0; i < scales_.size(); ++i) slopes[i] = gradient_[i] * scales_[i];
  }

  void score_exactly(const Point& point, std::span<double> scores) override {
    for (std::size_t i = 0; i < scales_.size(); ++i) {
      exact_.row(0)[i] = as_stored(point.numbers[i], model_.space_.numbers[i].storage);
    }
    set_levels(point.levels, model_.first_level_, exact_.row(0));
    exact_.run(1);
    std::copy_n(exact_.scores(0), scores.size(), scores.begin());
  }

  double rounding_error(const Point& point, std::span<const double> exact) override {
    std::vector<double> fast(exact.size());
    std::vector<double> slopes(scales_.size());
    score({&point, 1}, fast);
    double worst = 0;
    for (std::size_t o = 0; o < exact.size(); ++o) {
      // Another runtime works on raw values, where a column far from zero loses digits.
      std::vector<double> weights(exact.size());
      weights[o] = 1;
      gradient(0, weights, slopes);
      double sensitivity = 0;
      for (std::size_t i = 0; i < slopes.size(); ++i) {
        if (model_.space_.numbers[i].storage != Storage::float64) sensitivity += std::abs(slopes[i] * point.numbers[i]);
      }
      if (!std::isfinite(fast[o] + sensitivity)) return std::numeric_limits<double>::infinity();
      worst = std::max({worst, std::abs(fast[o] - exact[o]), sensitivity * std::numeric_limits<float>::epsilon() / 2});
    }
    return worst;
  }

 private:
  const BoundNetwork& model_;
  Activations<float> fast_;
  Activations<double> exact_;
  AlignedVector<float> gradient_;
  std::vector<double> scales_;
};

BoundNetwork::BoundNetwork(Network<double> network, const Space& space, const Dataset& data)
    : space_(space),
      first_level_(level_wires(space)),
      exact_(std::move(network)),
      fast_(compact(on_encoded_numbers(exact_, space))),
      rounding_error_(measure_rounding(data)) {}

std::unique_ptr<Scorer> BoundNetwork::make_scorer() const { return std::make_unique<NetworkScorer>(*this); }

double BoundNetwork::measure_rounding(const Dataset& data) const {
  NetworkScorer scorer(*this);
  std::vector<double> exact(outputs());
  std::vector<double> errors;
  Point point;
  for (std::size_t row = 0; row < data.size(); row += 1 + data.size() / kRoundingSample) {
    data.copy(row, point);
    scorer.score_exactly(point, exact);
    errors.push_back(scorer.rounding_error(point, exact));
  }
  std::ranges::sort(errors);
  if (std::isinf(errors.back())) throw InputError("the model's scores on the data overflow float32");
  return errors[(errors.size() - 1) * 3 / 4];
}

}  // namespace elsewise
