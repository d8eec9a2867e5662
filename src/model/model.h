#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "elsewise/model.h"
#include "space/dataset.h"
#include "space/point.h"
#include "space/signature.h"
#include "space/space.h"

namespace elsewise {

class BoundNetwork;
struct Trees;

/// What a model's scores are. A single logit or probability is that of the second of two classes.
enum class Scores {
  logits,
  probabilities,
  values,
  logarithms,  ///< Of a value.
  raw,         ///< A network's last layer: logits, unless the user says otherwise.
  unknown,
};

/// The most that a method can know of a model.
enum class Structure { pieces, trees, smooth, opaque };

/// One thread's way to run a model.
class Scorer {
 public:
  virtual ~Scorer() = default;

  /// Fast scores, a row for each point. A point's scores do not depend on the rest of its batch.
  virtual void score(std::span<const Point> points, std::span<double> scores) = 0;
  /// The slope of weights . scores along each number, at the point that was last scored, alone.
  virtual void gradient(std::span<const double> weights, std::span<double> slopes) = 0;
  /// The model's own weights in double precision, on the values as its inputs would receive them.
  virtual void score_exactly(const Point& point, std::span<double> scores) { score({&point, 1}, scores); }
  /// An estimate of the error that float32 arithmetic, ours or another runtime's, makes in a point's `exact` scores.
  virtual double rounding_error(const Point& point, std::span<const double> exact) = 0;
  /// For a score that is exactly a round number: whether float32 would give it too. Weights of a network all but never
  /// do that by chance.
  virtual bool is_exact_in_float(const Point& /*point*/, double /*score*/) { return true; }
};

/// A model that takes the Points of one Space. Safe to share between threads.
class BoundModel {
 public:
  virtual ~BoundModel() = default;

  [[nodiscard]] virtual std::size_t outputs() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Scorer> make_scorer() const = 0;
  /// The upper quartile of the rounding error on a sample of the data. One point may happen to round well.
  [[nodiscard]] double usual_rounding_error() const { return rounding_error_; }

  /// Points on either side of each cut of a number, at which that cut matters. Only trees have cuts.
  [[nodiscard]] virtual std::vector<Point> beside_cuts(const Space& /*space*/, const Dataset& /*data*/) const {
    return {};
  }
  /// The values of a number that lie within `reach` of a cut are those that another runtime may send the other way.
  [[nodiscard]] virtual bool has_cut_within(std::size_t /*number*/, double /*value*/, double /*reach*/) const {
    return false;
  }

  /// Null unless the model is of that kind.
  [[nodiscard]] virtual const BoundNetwork* network() const { return nullptr; }
  [[nodiscard]] virtual const Trees* trees() const { return nullptr; }

 protected:
  /// Throws InputError if the scores overflow.
  void measure_rounding(Scorer& scorer, std::size_t outputs, const Dataset& data);

 private:
  double rounding_error_ = 0;
};

/// What a model reads and gives.
struct Outline {
  Signature signature;
  std::vector<std::string> classes;
  Scores scores = Scores::logits;
  std::string missing_caveat{};  ///< For the note of a row that has a missing cell.
  std::string sha256{};
  std::optional<CutOff> cut_off{};  ///< The default threshold.
  /// A `predict` confirms every answer, so a tie goes to the class that it gives ties to: that of the cut-off, or else
  /// the first.
  bool breaks_ties = false;
  bool ends_with_class = false;  ///< After the scores comes one more output: the place of the predicted class.
};

/// The classes of a model that does not name them, given its number of scores.
std::vector<std::string> numbered_classes(std::size_t outputs);

/// A model as it was read, whatever the format.
class Model {
 public:
  explicit Model(Outline outline) : outline_(std::move(outline)) {}
  virtual ~Model() = default;

  [[nodiscard]] const Outline& outline() const { return outline_; }
  [[nodiscard]] const Signature& signature() const { return outline_.signature; }
  /// Throws InputError if they are not as many as before.
  void rename_classes(std::vector<std::string> classes);
  void set_sha256(std::string hash) { outline_.sha256 = std::move(hash); }
  [[nodiscard]] virtual Structure structure() const = 0;
  [[nodiscard]] virtual std::vector<std::string> describe() const = 0;
  /// The result refers to the Space. It takes the features in `missing` to be so, whatever a Point holds for them.
  [[nodiscard]] virtual std::unique_ptr<BoundModel> bind(const Space& space, const Dataset& data,
                                                         std::span<const std::size_t> missing) const = 0;

 private:
  Outline outline_;
};

}  // namespace elsewise
