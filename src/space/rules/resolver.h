#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "expression/expression.h"
#include "expression/syntax.h"
#include "space/rules/rulebook.h"

namespace elsewise {

/// Turns the text of the rules' expressions into Expressions over the features of a Space. A derived name that is no
/// column stands for its formula. One Resolver serves all the rules, as it counts their work against the limits.
class Resolver {
 public:
  /// The Rulebook gives the order of levels.
  Resolver(const Rules& rules, const Space& space, const Rulebook& book);

  /// These two return the node that they added last, and throw InputError.
  std::size_t add_formula(const std::string& path, const std::string& text);
  std::size_t add_condition(const std::string& path, const std::string& text);
  /// What has been added since the last call.
  Expression take() { return std::exchange(result_, {}); }

 private:
  struct Term {
    std::size_t node;
    bool is_truth = false;  ///< It is 0 or 1.
  };
  /// A category, as it is or as it was.
  struct Leveled {
    std::size_t category;
    bool is_old;
  };

  Term add(const Syntax& syntax);
  Term add_node(const Syntax& syntax, Expression::Node node, bool is_truth = false);
  std::size_t add_truth(const Syntax& syntax);
  Term add_name(const Syntax& name);
  Term add_derived_name(const Syntax& name, const std::string& derived);
  Term add_call(const Syntax& call);
  Term add_known(const Syntax& call);
  Term add_operation(const Syntax& operation);
  Term add_comparison(const Syntax& comparison);
  /// The two sides as numbers that compare as they do.
  std::pair<std::size_t, std::size_t> add_sides(const Syntax& comparison);
  Term add_membership(const Syntax& syntax, const Syntax& subject, std::span<const Syntax> members);
  Term add_levels(const Syntax& syntax, Leveled leveled, std::vector<double> table);

  [[nodiscard]] std::optional<Leveled> category_in(const Syntax& syntax) const;
  Leveled category_for(const Syntax& subject, const Syntax& text);
  /// As find_name does, but in a time that does not grow with the derived names.
  [[nodiscard]] std::optional<std::string> derived_named(const std::string& word) const;
  [[nodiscard]] int level_of(const Syntax& text, std::size_t category) const;
  /// Each level as a number. Empty if they are words.
  [[nodiscard]] std::vector<double> level_values(std::size_t category) const;
  /// By level, numbers in the order of the levels.
  [[nodiscard]] std::vector<double> level_order(const Syntax& comparison, std::size_t category) const;

  const Rules& rules_;
  const Space& space_;
  const Rulebook& book_;
  std::vector<std::string> features_;
  std::multimap<std::string, std::string> derived_by_folding_;
  Expression result_;
  bool is_old_ = false;
  std::vector<std::string> open_names_;  ///< The derived names whose formulas are being added.
  std::size_t depth_ = 0;
  std::size_t written_out_bytes_ = 0;
  std::size_t tested_levels_ = 0;
};

}  // namespace elsewise
