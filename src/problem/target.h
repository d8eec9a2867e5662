#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace elsewise {

/// The wanted outcome. It turns scores into margins, in logits, that must all be positive: one against each other
/// class, or with a threshold one against all of them together.
class Target {
 public:
  Target(std::size_t wanted, std::optional<double> threshold);

  [[nodiscard]] std::size_t wanted() const { return wanted_; }
  /// The least margin. If `weights` is not empty, it gets that margin's slope along each score.
  [[nodiscard]] double margin(std::span<const double> scores, std::span<double> weights = {}) const;
  /// weights . scores + offset
  struct LinearMargin {
    std::vector<double> weights;
    double offset = 0;
  };
  /// One against each other class. The margin is their least if is_linear(), and otherwise at most that.
  [[nodiscard]] std::vector<LinearMargin> linear_margins(std::size_t scores) const;
  [[nodiscard]] bool is_linear(std::size_t scores) const { return !threshold_ || scores <= 2; }
  [[nodiscard]] double probability(std::span<const double> scores) const;
  /// The margin that survives float32 in another runtime, given the model's rounding error.
  [[nodiscard]] double safe_margin(double rounding_error) const;

 private:
  /// The log of the wanted class's odds against all others together, or against the best of them.
  [[nodiscard]] double lead(std::span<const double> scores, bool against_all, std::span<double> weights) const;

  [[nodiscard]] double cut_off() const;

  std::size_t wanted_;
  std::optional<double> threshold_;
};

/// The class that the scores choose; a tie goes to the first.
std::size_t predicted_class(std::span<const double> scores);

/// The class that Options::target names, or nothing for "opposite". Throws InputError.
std::optional<std::size_t> wanted_class(const std::string& target, std::span<const std::string> classes);

}  // namespace elsewise
