// One row's problem as a certificate states it.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "certificate/scope.h"
#include "explain/instance.h"
#include "space/rules/compile.h"

namespace elsewise::certificate {

class Statement {
 public:
  /// With `alone`, no other feature may change. If the format cannot state the problem, it says why.
  static std::variant<Statement, std::string> of(const Run& run, const Instance& instance,
                                                 std::optional<std::size_t> alone);

  [[nodiscard]] std::span<const std::size_t> fillable() const { return fillable_; }
  [[nodiscard]] std::optional<int> most_changes() const {
    return std::cmp_less(book_.max_changes.value_or(0), space_.size()) ? book_.max_changes : std::nullopt;
  }
  /// What it takes to fill these cells.
  [[nodiscard]] Outlay outlay(std::span<const std::size_t> filled) const;
  /// The rules for the row with these cells filled, as the engine has them.
  [[nodiscard]] Domain engine_domain(std::span<const std::size_t> filled) const;
  /// The points with just these cells filled.
  [[nodiscard]] Scope scope(std::span<const std::size_t> filled, double& radius) const;
  /// An answer's overshoot box.
  [[nodiscard]] Scope scope_beyond(std::span<const std::size_t> filled, const Point& answer, double& radius) const;
  /// The certificate's place for each level of each category, as ProofText takes them.
  [[nodiscard]] std::vector<std::vector<int>> places() const;
  /// The fields `features` to `left_out`, each on a line.
  [[nodiscard]] std::string fields() const;

 private:
  Statement(const Run& run, const Instance& instance, std::optional<std::size_t> alone)
      : run_(run), instance_(instance), book_(instance.rulebook()), space_(run.prepared().space), alone_(alone) {}

  [[nodiscard]] std::variant<Domain, NoRoom> compiled(std::span<const std::size_t> filled) const;
  /// Adds the linear conditions to the links, and names in left_out_ each rule that is not stated in full.
  void state_conditions();
  [[nodiscard]] bool is_empty(std::size_t feature) const;
  [[nodiscard]] bool is_fillable(std::size_t feature) const;
  [[nodiscard]] std::string number_as_json(std::size_t number) const;
  [[nodiscard]] std::string category_as_json(std::size_t feature) const;
  [[nodiscard]] std::vector<int> levels_in_order(std::size_t feature) const;

  const Run& run_;
  const Instance& instance_;
  const Rulebook& book_;
  const Space& space_;
  std::optional<std::size_t> alone_;
  std::vector<std::size_t> fillable_;
  /// With the values that each fillable cell may take, each derived number's ends, and the slack in the links' ends.
  Domain domain_;
  std::vector<std::string> left_out_;
};

std::string as_json(std::string_view text);

}  // namespace elsewise::certificate
