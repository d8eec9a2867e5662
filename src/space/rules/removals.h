#pragma once

#include <functional>
#include <string>
#include <vector>

#include "space/rules/rulebook.h"

namespace elsewise {

struct Removal {
  std::string rule;  ///< As the rules file would name it.
  std::function<void(Rulebook&)> remove;
  bool is_inferred = false;

  [[nodiscard]] Rulebook applied_to(Rulebook book) const {
    remove(book);
    return book;
  }
};

/// One for each of the rulebook's limiting rules.
std::vector<Removal> single_removals(const Rulebook& book, const Space& space);

/// The rulebook with all those removed that are inferred.
Rulebook without_inferred_limits(Rulebook book, const Space& space);

}  // namespace elsewise
