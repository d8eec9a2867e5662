#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "methods/fimap/perturbation.h"
#include "methods/shared/proposal.h"
#include "numeric/perceptron.h"
#include "problem/problem.h"

namespace elsewise {

/// FIMAP (Chapman-Rounds et al., as in Falbogowski et al.). A surrogate learns the model's verdicts, and a generator
/// learns to change a row so that the surrogate accepts it.
class Fimap {
 public:
  struct Lesson {
    /// The rules for a row of the data; nothing if they leave no room.
    std::function<std::optional<Domain>(const Point&)> domain_of;
    std::uint64_t seed = 0;
    /// Called with the share that is done; may be empty.
    std::function<void(double)> progress;
  };

  /// Trains both networks.
  Fimap(const Decision& decision, const Lesson& lesson);

  /// One pass of the generator. The gate says whether that was enough.
  [[nodiscard]] Proposal propose(const Problem& problem) const;

 private:
  Perturbation space_;
  Perceptron generator_;
};

}  // namespace elsewise
