// Each of these adds one kind of rule to a Survey. They run in this order, and each heeds those before it, so that no
// two rules refuse each other.
#pragma once

#include "suggest/survey.h"

namespace elsewise::suggest {

/// Protected attributes, ids, dates and records of the past.
void find_fixed_attributes(Survey& survey);
/// The evidence that a column is a protected attribute. Empty if there is none.
std::string protection_of(const Column& column);
/// A group's columns are replaced by one category.
void find_groups(Survey& survey, const Signature& signature);
void find_formulas(Survey& survey);
/// The codes leave the columns' counts.
void find_codes(Survey& survey, const Signature& signature);
void find_ties(Survey& survey);
void find_inequalities(Survey& survey);
/// They stand beside `digits`, which are laid where a grid clashes with a stated rule.
void find_grids(Survey& survey);
void find_long_tails(Survey& survey);

}  // namespace elsewise::suggest
