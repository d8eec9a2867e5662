// Each of these adds one kind of suggestion to a Survey. They run in this order, and each heeds those before it, so
// that no two rules refuse each other.
#pragma once

#include <vector>

#include "model/model.h"
#include "problem/target.h"
#include "suggest/formula.h"
#include "suggest/survey.h"

namespace elsewise::suggest {

/// A group's columns are replaced by one category.
void find_groups(Survey& survey, const Signature& signature);
/// Each formula comes after those that it reads.
std::vector<Formula> find_formulas(Survey& survey);
/// The codes leave the columns' counts.
void find_codes(Survey& survey);
void find_ties(Survey& survey);
void find_inequalities(Survey& survey);
void find_fixed_attributes(Survey& survey);
void find_grids(Survey& survey);
void find_long_tails(Survey& survey);
void find_directions(Survey& survey, std::span<const Formula> formulas, const BoundModel& model, const Dataset& data,
                     const Target& target);

}  // namespace elsewise::suggest
