#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/network.h"
#include "space/dataset.h"
#include "space/point.h"
#include "space/signature.h"
#include "space/space.h"

namespace elsewise {

/// One thread's way to run a model. Scores are logits: one for each class, or a single one for class 1 of two.
class Scorer {
 public:
  /// The most points in one call of score().
  static constexpr std::size_t kBatch = 48;

  virtual ~Scorer() = default;

  /// Fast scores, a row for each point. A point's scores do not depend on the rest of its batch.
  virtual void score(std::span<const Point> points, std::span<double> scores) = 0;
  /// The slope of weights . scores along each number, at the point `index` of the last batch.
  virtual void gradient(std::size_t index, std::span<const double> weights, std::span<double> slopes) = 0;
  /// The model's own weights in double precision, on the values as its inputs would receive them.
  virtual void score_exactly(const Point& point, std::span<double> scores) = 0;
  /// An estimate of the error that float32 arithmetic, ours or another runtime's, makes in a point's `exact` scores.
  virtual double rounding_error(const Point& point, std::span<const double> exact) = 0;
};

/// A model that takes the Points of one Space. Safe to share between threads.
class BoundModel {
 public:
  virtual ~BoundModel() = default;

  [[nodiscard]] virtual std::size_t outputs() const = 0;
  /// The exact structure. Its input wires are the raw numbers, then one for each level.
  [[nodiscard]] virtual const Network<double>& network() const = 0;
  /// The same in float32, with each number less its median and over its range.
  [[nodiscard]] virtual const Network<float>& fast_network() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Scorer> make_scorer() const = 0;
  /// The upper quartile of the rounding error on a sample of the data. One point may happen to round well.
  [[nodiscard]] virtual double usual_rounding_error() const = 0;
};

/// A model as it was read, whatever the format.
class Model {
 public:
  virtual ~Model() = default;

  [[nodiscard]] virtual const Signature& signature() const = 0;
  [[nodiscard]] virtual const std::vector<std::string>& classes() const = 0;
  [[nodiscard]] virtual std::vector<std::string> describe() const = 0;
  /// The result refers to the Space.
  [[nodiscard]] virtual std::unique_ptr<BoundModel> bind(const Space& space, const Dataset& data) const = 0;
};

}  // namespace elsewise
