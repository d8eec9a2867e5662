// Slopes for a certificate's bounds on a ReLU network, and the lines that they give.
//
// Problem: choose each ReLU's slope, and the form of its error's limit, so that the upper line of a form of the scores
// is low at one point, the aim. docs/internals/certificate-format.md defines the lines.
// Method: an error that lowered the last line counts as 0, so its ReLU takes the slope that is exact at the aim. Any
// other ReLU takes whichever of its chord and its two planes over the simplex is lowest there.
// Guarantee: each line is above the checker's for the same slopes, by a slack for the checker's rounding.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "certificate/models.h"
#include "certificate/rays.h"

namespace elsewise::certificate {

class NetworkHints {
 public:
  explicit NetworkHints(const CheckedModel& model);

  /// Runs the network over the box. The rays must outlive the calls that follow.
  void enclose(const Rays& rays, const Box& box, const Shift& shift, std::span<const Phase> phases,
               std::span<const double> aim);
  [[nodiscard]] const std::string& slopes() const { return slopes_; }
  /// Of the weighted sum of each unit that has a phase, negated where it is off.
  [[nodiscard]] std::span<const std::pair<Phase, Line>> phase_lines() const { return phase_lines_; }
  /// The upper line of weights . scores + offset. It also notes which errors lower it, for the next enclose().
  Line upper_line(std::span<const double> weights, double offset);

  // Of the last upper line.
  /// What the slack adds to it.
  [[nodiscard]] double rounding() const { return rounding_; }
  /// The unit whose error adds most at the aim, if that is more than rounding.
  [[nodiscard]] std::optional<std::size_t> loosest_unit() const;
  /// How much of its errors' limits each feature causes.
  [[nodiscard]] std::vector<double> looseness() const;
  [[nodiscard]] std::size_t unstable_units() const { return errors_.size() - input_errors_; }

 private:
  /// What an input or a ReLU's output may exceed its linear part by. Each has a row in wires_, after the apex's row and
  /// those of the rays.
  struct Error {
    Line limit;                    ///< It has no slopes if it is level.
    std::size_t unit = 0;          ///< Or the feature of an input.
    double excess = 0;             ///< The error itself at the aim.
    double factor = 0;             ///< In the last upper line.
    std::vector<double> swings{};  ///< By ray: the size of the unit's slope.
  };
  /// A slope in 64ths, with its error's limit.
  struct Relaxation {
    int slope;
    Line limit;
  };

  double* row_of_error(std::size_t error) { return wires_.row(1 + rays_->size() + error); }
  void add_error(std::size_t wire, Error error);
  void set_input(std::size_t input, const Box& box, const Shift& shift);
  /// The upper line of `sign` times a wire.
  void find_line(std::size_t wire, double sign, Line& line);
  /// The limit, over the simplex, on the error of the unit whose lines are upper_ and lower_.
  [[nodiscard]] Line plane(double slope) const;
  /// For the same unit, whose weighted sum at the aim is `at_aim`.
  [[nodiscard]] Relaxation relax(std::size_t unit, double at_aim) const;
  /// Turns a unit's weighted sum into its output.
  void activate(std::size_t wire, std::size_t unit, std::span<const Phase> phases);

  const CheckedModel& model_;
  const Network<double>& network_;
  std::vector<std::vector<double>> by_level_;  ///< By input of a category.
  std::vector<bool> is_lowering_;              ///< By unit: whether its error lowered the last line.

  // Of the box at hand.
  const Rays* rays_ = nullptr;
  std::vector<double> aim_;
  Activations<double> wires_;
  Activations<double> aimed_;
  std::vector<Error> errors_;
  std::size_t input_errors_ = 0;
  std::string slopes_;
  std::vector<std::pair<Phase, Line>> phase_lines_;
  double rounding_ = 0;
  Line upper_;
  Line lower_;  ///< Negated.
};

}  // namespace elsewise::certificate
