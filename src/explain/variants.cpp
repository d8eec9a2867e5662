#include "explain/variants.h"

#include <algorithm>
#include <utility>

#include "explain/original.h"
#include "space/rules/inferred.h"
#include "space/rules/respell.h"
#include "space/rules/rules_text.h"
#include "table/digest.h"

namespace elsewise {
namespace {

bool infers(const Prepared& prepared) { return prepared.inference && prepared.inference->ingredients; }

std::string definitions_in(const Rules& inferred) { return rules_as_text(with_definitions({}, inferred)); }

/// The same with these inferred rules, or with none.
SharedPrepared prepared_anew(const Prepared& base, const std::optional<Rules>& of_data) {
  const std::shared_ptr<const Ingredients>& given = base.inference->ingredients;
  SharedPrepared prepared = base.inference->variants.get(of_data ? "with " + rules_as_text(*of_data) : "", [&] {
    Rules rules = given->rules;
    if (!of_data) rules.infer = false;
    auto own = std::make_shared<Prepared>(given->model, given->data, rules, given->columns, given->others, of_data);
    adopt_originals(*own, given->original, given->data);
    if (own->inference) own->inference->ingredients = given;
    return own;
  });
  for (const Rules& call : base.calls) prepared = with_rules(prepared, call);
  return with_levels(prepared, base.new_levels);
}

/// Whether there are definitions among the inferred rules that `fewer` lacks.
bool loses_definitions(const Rules& all, const Rules& fewer) {
  const auto same_codes = [](const auto& a, const auto& b) { return a.second.special == b.second.special; };
  return all.scale != fewer.scale || all.derived != fewer.derived || all.together != fewer.together ||
         all.one_hot.size() != fewer.one_hot.size() || !std::ranges::equal(all.features, fewer.features, same_codes);
}

SharedPrepared with_fewer(const SharedPrepared& base, const Rules& fewer) {
  return loses_definitions(base->inference->of_data, fewer) ? prepared_anew(*base, fewer) : base;
}

std::vector<std::string> target_names(const Prepared& prepared, const Options& options) {
  if (options.target.empty() && options.targets.empty()) return {""};
  const std::vector<Target> targets = read_targets(prepared.model->outline, prepared.model->bound->outputs(), options);
  std::vector<std::string> names(targets.size());
  std::ranges::transform(targets, names.begin(), &Target::name);
  return names;
}

}  // namespace

Prepared::Prepared(const Prepared& base, RulesInForce narrower)
    : ModelPair(base),
      rules(std::move(narrower.rules)),
      sha256{base.sha256.model, base.sha256.data, rules.text.empty() ? "" : Digest().add(rules.text).hex()},
      data_rows(base.data_rows),
      shared_space(base.shared_space),
      rulebook(std::move(narrower.book)),
      shared_data(base.shared_data),
      warnings(base.warnings),
      others(base.others),
      inference(base.inference),
      calls(base.calls),
      without_new_levels(base.without_new_levels),
      new_levels(base.new_levels),
      densities_(base.densities_) {}

SharedPrepared with_rules(const SharedPrepared& base, const Rules& call) {
  // Rules know only the levels of the data, so they come first.
  if (base->without_new_levels) return with_levels(with_rules(base->without_new_levels, call), base->new_levels);
  SharedPrepared fit = base;
  if (infers(*base) && call.infer == false) {
    fit = prepared_anew(*base, std::nullopt);
  } else if (infers(*base) && !base->rules.inferred.empty()) {
    const Rules named = respelled(call, base->rulebook.data_columns, base->space.columns);
    fit = with_fewer(base, without_clashes(base->inference->of_data, named));
  }
  auto prepared = std::make_shared<Prepared>(*fit, narrowed(fit->rules, fit->rulebook, fit->space, call));
  prepared->calls.push_back(call);
  return prepared;
}

SharedPrepared for_method(const SharedPrepared& base, const Options& options) {
  if (!infers(*base) || serves_formulas(options.method)) return base;
  return with_fewer(base, as_served(base->inference->of_data, options));
}

SharedPrepared without_inferred_formulas(const SharedPrepared& base) {
  if (!infers(*base)) return base;
  Rules fewer = base->inference->of_data;
  fewer.derived.clear();
  SharedPrepared prepared = with_fewer(base, fewer);
  if (base->recorded.empty()) return prepared;
  auto judged = std::make_shared<Prepared>(*prepared, RulesInForce{prepared->rules, prepared->rulebook});
  judged->recorded = base->recorded;
  return judged;
}

SharedPrepared with_recorded(const SharedPrepared& base, const std::map<std::string, Rules>& recorded,
                             const Options& options) {
  if (!infers(*base)) return base;
  if (recorded.empty()) return prepared_anew(*base, std::nullopt);
  const auto is_recorded = [&](const std::string& name) { return recorded.contains(name); };
  if (!std::ranges::all_of(target_names(*base, options), is_recorded)) return base;
  const Rules& any = recorded.begin()->second;
  const SharedPrepared fit =
      definitions_in(any) == definitions_in(base->inference->of_data) ? base : prepared_anew(*base, any);
  auto prepared = std::make_shared<Prepared>(*fit, RulesInForce{fit->rules, fit->rulebook});
  prepared->recorded = recorded;
  return prepared;
}

std::map<std::string, Rules> rules_in_force(const SharedPrepared& base, const Options& options) {
  const SharedPrepared prepared = for_method(base, options);
  std::map<std::string, Rules> all;
  for (const std::string& name : target_names(*prepared, options)) all[name] = prepared->in_force(name, options)->rules;
  return all;
}

}  // namespace elsewise
