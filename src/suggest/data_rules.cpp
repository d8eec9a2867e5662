#include "suggest/data_rules.h"

#include <utility>

#include "suggest/finders.h"

namespace elsewise::suggest {
namespace {

/// As many as a person would say.
constexpr int kDigits = 3;

}  // namespace

Rules data_rules(const Space& space, const Signature& signature, const Table& data, const NumberCells& cells,
                 const Rules& stated) {
  Survey survey(space, data, cells, stated);
  for (const Column& column : survey.columns) {
    FeatureRules& rules = survey.found.features[column.name];
    if (column.number != nullptr) rules.digits = kDigits;
    if (column.number != nullptr || !space.categories[column.feature.value_or(0) - space.numbers.size()].is_group)
      rules.fill = true;
  }
  find_fixed_attributes(survey);
  survey.look_past_ids();
  find_groups(survey, signature);
  find_formulas(survey);
  find_codes(survey, signature);
  find_ties(survey);
  find_inequalities(survey);
  find_grids(survey);
  find_long_tails(survey);
  return std::move(survey.found);
}

}  // namespace elsewise::suggest
