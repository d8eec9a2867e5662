// columns -> a Map for each input -> Parts -> Head -> outputs
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "elsewise/model.h"
#include "model/head.h"
#include "model/part.h"

namespace elsewise {

/// What a model's outputs are. A single logit or probability is that of the second of two classes.
enum class Scores {
  logits,
  probabilities,
  values,
  logarithms,  ///< Of a value.
  raw,         ///< A network's last layer: logits, unless the user says otherwise.
  unknown,
};

/// What a model reads and gives.
struct Metadata {
  Signature signature;
  std::vector<std::string> classes;
  Scores scores = Scores::logits;
  std::string missing_caveat{};  ///< For the note of a row that has a missing cell.
  std::string sha256{};
  std::optional<CutOff> cut_off{};  ///< The default threshold.
  /// A tie goes to the class that the model's `predict` gives it to: that of the cut-off, or else the first.
  bool breaks_ties = false;
  bool ends_with_class = false;  ///< After the scores comes one more output: the place of the predicted class.
  /// Monotone steps, such as a calibration, that make the only output into what `scores` says. A Scorer leaves them
  /// out, and a Target moves its threshold back through them.
  Steps last_steps{};
  /// A `predict` confirms every answer, so scores that only float32 keeps apart may count as a tie.
  bool is_confirmed = false;
};

/// The classes of a model that does not name them, given its number of scores.
std::vector<std::string> numbered_classes(std::size_t outputs);

class AttachedModel;

/// A model as it was read, whatever the format.
class Model {
 public:
  using Parts = std::vector<std::shared_ptr<const Part>>;

  /// The part's scores are the outputs.
  Model(Metadata metadata, const std::shared_ptr<const Part>& part);
  Model(Metadata metadata, Parts parts, Head head);

  [[nodiscard]] const Metadata& metadata() const { return metadata_; }
  [[nodiscard]] const Signature& signature() const { return metadata_.signature; }
  [[nodiscard]] const Parts& parts() const { return parts_; }
  [[nodiscard]] const Head& head() const { return head_; }
  /// Throws InputError if they are not as many as before.
  void rename_classes(std::vector<std::string> classes);
  void set_sha256(std::string hash) { metadata_.sha256 = std::move(hash); }

  [[nodiscard]] Traits traits() const;
  [[nodiscard]] Structure structure() const;
  /// The result refers to this Model and to the Space. It takes the features in `missing` to be so, whatever a Point
  /// holds for them. `columns` is as for a Binding.
  [[nodiscard]] std::unique_ptr<AttachedModel> attach(const Space& space, const Dataset& data,
                                                      std::span<const std::size_t> missing,
                                                      std::span<const std::size_t> columns = {}) const;

 private:
  Metadata metadata_;
  Parts parts_;
  Head head_;
};

/// A model that takes the Points of one Space. Safe to share between threads.
class AttachedModel {
 public:
  AttachedModel(const Model& model, const Binding& binding);

  [[nodiscard]] std::span<const std::unique_ptr<AttachedPart>> parts() const { return parts_; }
  [[nodiscard]] const Head& head() const { return head_; }
  [[nodiscard]] const Traits& traits() const { return traits_; }
  [[nodiscard]] std::size_t outputs() const { return head_.outputs.size(); }
  [[nodiscard]] std::unique_ptr<Scorer> make_scorer() const;
  [[nodiscard]] double usual_rounding_error() const { return rounding_error_; }
  /// Those of all the parts.
  [[nodiscard]] const Thresholds& thresholds() const { return thresholds_; }
  [[nodiscard]] std::vector<Point> beside_thresholds(const Space& space, const Dataset& data) const;
  /// The values of a number that its Maps are defined for. A logarithm needs them positive, for one.
  [[nodiscard]] Range defined(std::size_t number) const { return defined_[number]; }
  /// A feature, other than the `missing` ones, whose value is outside the domain of one of its steps.
  [[nodiscard]] std::optional<std::size_t> outside_domain(const Point& point,
                                                          std::span<const std::size_t> missing) const;
  /// Each category and level whose value is outside the domain of a step, in order.
  [[nodiscard]] std::span<const std::pair<std::size_t, int>> undefined_levels() const { return undefined_levels_; }

  /// The part that is the whole model, if it is of this kind.
  template <class Kind>
  [[nodiscard]] const Kind* lone() const {
    return is_one_part() ? dynamic_cast<const Kind*>(parts_.front().get()) : nullptr;
  }

 private:
  /// A Map of a number whose steps are not all affine.
  struct Curved {
    std::size_t number;
    Storage storage;
    std::span<const Step> steps;
  };

  void note_domain(const Map& map, const Binding& binding);
  [[nodiscard]] bool is_one_part() const { return parts_.size() == 1 && head_.is_identity(); }

  std::vector<std::unique_ptr<AttachedPart>> parts_;
  const Head& head_;
  Traits traits_;
  Thresholds thresholds_;
  std::vector<Range> defined_;
  std::vector<Curved> curved_;
  std::vector<std::pair<std::size_t, int>> undefined_levels_;
  double rounding_error_ = 0;
};

}  // namespace elsewise
