#include "elsewise/explainer.h"
#include "explain/prepared.h"
#include "space/rules/rules_text.h"
#include "suggest/finders.h"
#include "table/origin.h"

namespace elsewise {
namespace {

/// Only what says how the first model's columns are read.
Rules types_in(const Prepared& prepared) {
  Rules types;
  types.category_columns = prepared.rules.category_columns;
  const auto columns = std::span(prepared.space.columns).first(prepared.model->source->signature().inputs.size());
  for (std::size_t f = 0; f < prepared.space.size(); ++f) {
    const std::string& name = prepared.space.name(f);
    const auto type = prepared.rulebook.features[f].rules.type;
    const bool is_column = std::ranges::count(columns, name) > 0;
    if (type && is_column && prepared.space.is_read(f)) types.features[name].type = type;
  }
  return types;
}

/// Nothing if the options name none, and the model has no usual one; or for "opposite".
std::optional<Target> one_target(const PreparedModel& model, const Options& options) {
  try {
    const std::vector<Target> targets = read_targets(model.outline, model.bound->outputs(), options);
    if (targets.size() == 1) return targets.front();
  } catch (const InputError&) {
    if (!options.target.empty()) throw;
  }
  return std::nullopt;
}

}  // namespace

Suggestions Explainer::suggest_rules(const Table& data, const Options& options) const {
  const Rules types = types_in(*prepared_);
  const std::shared_ptr<const Model>& source = prepared_->model->source;
  Explainer plain = *this;
  if (!prepared_->others.empty() || rules_as_text(types) != rules_as_text(prepared_->rules) ||
      sha256_of(data) != prepared_->sha256.data) {
    MatrixColumns columns;
    if (source->signature().is_matrix) {
      columns.features = prepared_->space.columns;
      columns.features.resize(source->signature().inputs.size());
    }
    plain = Explainer(source, data, types, columns);
  }
  const Prepared& prepared = *plain.prepared_;
  const std::optional<Target> target = one_target(*prepared_->model, options);

  Suggestions found{plain.describe()};
  found.rules = types;
  for (const auto& typed : types.features) found.evidence["features." + typed.first + ".type"] = {"As it was given."};
  suggest::Survey survey(prepared.space, data, found);
  suggest::find_groups(survey, source->signature());
  const std::vector<suggest::Formula> formulas = suggest::find_formulas(survey);
  suggest::find_codes(survey);
  suggest::find_ties(survey);
  suggest::find_inequalities(survey);
  suggest::find_fixed_attributes(survey);
  suggest::find_grids(survey);
  suggest::find_long_tails(survey);
  if (target) {
    found.target = target->name();
    suggest::find_directions(survey, formulas, *prepared.model->bound, prepared.data, *target);
  }
  return found;
}

}  // namespace elsewise
