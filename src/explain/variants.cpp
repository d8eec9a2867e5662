#include "explain/variants.h"

#include <algorithm>
#include <set>
#include <utility>

#include "conversion/examine.h"
#include "numeric/vectors.h"
#include "space/features/row_codec.h"
#include "space/rules/inferred.h"
#include "space/rules/respell.h"
#include "space/rules/rules_text.h"

namespace elsewise {
namespace {

/// A copy to alter, with nothing cached that depends on its rules.
std::shared_ptr<Prepared> copy_of(const Preparation& base) { return std::make_shared<Prepared>(base); }

SharedPrepared with_limits_of(const SharedPrepared& base, const std::map<std::string, Rules>& recorded) {
  if (recorded.empty()) return base;
  auto prepared = copy_of(*base);
  prepared->recorded = recorded;
  return prepared;
}

/// The same with these inferred rules, or with none.
SharedPrepared prepared_anew(const Prepared& base, const std::optional<Rules>& of_data) {
  SharedPrepared prepared = base.inference->variants.get(of_data ? "with " + rules_as_text(*of_data) : "", [&] {
    Ingredients given = base.inference->ingredients;
    if (!of_data) given.rules.infer = false;
    auto own = std::make_shared<Prepared>(prepare(std::move(given), base.data_table, of_data));
    adopt_originals(*own);
    return own;
  });
  for (const Rules& call : base.calls) prepared = with_rules(prepared, call);
  return with_limits_of(with_levels(prepared, base.new_levels), base.recorded);
}

/// `base` itself if it has the definitions among these inferred rules, and no others.
SharedPrepared with_definitions_of(const SharedPrepared& base, const Rules& inferred) {
  const auto definitions_in = [](const Rules& rules) { return rules_as_text(with_definitions({}, rules)); };
  return definitions_in(inferred) == definitions_in(base->inference->of_data) ? base : prepared_anew(*base, inferred);
}

/// The missing cells for which a row would be refused, if the inferred definitions were stated.
struct Gaps {
  bool of_formula = false;  ///< The derived cell, though the formula has all that it needs.
  bool of_group = false;

  bool operator==(const Gaps&) const = default;
};

std::vector<Gaps> gaps_in(const Prepared& prepared, const Table& rows) {
  const Space& space = prepared.space;
  std::map<std::size_t, std::vector<std::size_t>> parents;
  for (const auto& [number, formula] : prepared.rulebook.derived) {
    if (prepared.rules.inferred.contains(mark_of("derived", space.name(number))))
      parents[number] = formula.inputs(formula.root()).numbers;
  }
  std::vector<Gaps> gaps(rows.size());
  if (!prepared.inference || (parents.empty() && prepared.inference->of_data.one_hot.empty())) return gaps;
  const RowCodec codec(space, rows);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const RowCodec::Reading reading = codec.read(row);
    for (const std::size_t f : reading.missing) {
      gaps[row].of_formula |=
          parents.contains(f) && std::ranges::find_first_of(reading.missing, parents[f]) == reading.missing.end();
      gaps[row].of_group |= !reading.malformed && space.takes_missing[space.first_input(f)] &&
                            prepared.rules.inferred.contains(mark_of("one_hot", space.name(f)));
    }
  }
  return gaps;
}

SharedPrepared for_gaps(SharedPrepared prepared, const Gaps& gaps) {
  if (gaps.of_formula) {
    Rules fewer = prepared->inference->of_data;
    fewer.derived.clear();
    prepared = with_definitions_of(prepared, fewer);
  }
  if (!gaps.of_group) return prepared;
  // The columns are frozen, since an answer may speak only of the features that the Explainer describes.
  Rules held;
  for (const OneHot& group : prepared->inference->of_data.one_hot)
    std::ranges::copy(group.columns, std::back_inserter(held.frozen));
  return with_rules(prepared, held);
}

SharedPrepared loosened(const Prepared& base) {
  auto prepared = copy_of(base);
  prepared->inference = nullptr;
  prepared->rulebook.overshoot = 0;
  for (Rulebook::Feature& feature : prepared->rulebook.features) {
    feature.rules.digits.reset();
    feature.rules.fill = feature.rules.fill.value_or(base.inference != nullptr);
  }
  return prepared;
}

/// By the data's columns, since an inferred group may be a feature under some rules and not under others.
std::set<std::string> frozen_columns(const Prepared& prepared) {
  const auto in_force = prepared.in_force("", {});
  const std::vector<std::size_t> features = prepared.space.features_by_input();
  std::set<std::string> frozen;
  for (std::size_t input = 0; input < features.size(); ++input) {
    if (in_force->book.features[features[input]].frozen) frozen.insert(prepared.space.columns[input]);
  }
  return frozen;
}

std::vector<std::string> target_names(const Prepared& prepared, const Options& options) {
  if (options.target.empty() && options.targets.empty()) return {""};
  const std::vector<Target> targets = prepared.first().targets(options);
  std::vector<std::string> names(targets.size());
  std::ranges::transform(targets, names.begin(), &Target::name);
  return names;
}

}  // namespace

SharedPrepared with_rules(const SharedPrepared& base, const Rules& call) {
  // Rules know only the levels of the data, so they come first.
  if (base->without_new_levels) return with_levels(with_rules(base->without_new_levels, call), base->new_levels);
  SharedPrepared fit = base;
  if (base->inference && call.infer == false) {
    fit = prepared_anew(*base, std::nullopt);
  } else if (base->inference && !base->rules.inferred.empty()) {
    const Rules named = respelled(call, base->rulebook.data_columns, base->space.columns);
    fit = with_definitions_of(base, without_clashes(base->inference->of_data, named));
  }
  auto prepared = copy_of(*fit);
  prepared->set_rules(joined_with_call(fit->rules, fit->rulebook, fit->space, call));
  prepared->calls.push_back(call);
  return prepared;
}

Explainer with_rules_of_request(const Explainer& base, const Rules& request) {
  const Explainer joined = base.with_rules(request);
  const Space& space = prepared_of(joined).space;
  const std::set<std::string> before = frozen_columns(prepared_of(base));
  const std::set<std::string> after = frozen_columns(prepared_of(joined));
  const std::vector<std::size_t> features = space.features_by_input();
  Rules freed;
  freed.source = request.source;
  for (std::size_t input = 0; input < features.size(); ++input) {
    const std::string& column = space.columns[input];
    if (before.contains(column) && !after.contains(column)) freed.frozen.push_back(space.name(features[input]));
  }
  sort_distinct(freed.frozen);
  return freed.frozen.empty() ? joined : joined.with_rules(freed);
}

SharedPrepared for_method(const SharedPrepared& base, const Options& options) {
  if (!base->inference || serves_formulas(options.method)) return base;
  return with_definitions_of(base, as_served(base->inference->of_data, options));
}

std::vector<ServedRows> for_each_kind_of_row(const SharedPrepared& base, const Table& rows) {
  const std::vector<Gaps> gaps = gaps_in(*base, rows);
  std::vector<ServedRows> all;
  for (const Gaps kind : {Gaps{}, {.of_group = true}, {.of_formula = true}, {.of_formula = true, .of_group = true}}) {
    // The first kind is served even if no row is of it, so that the options are checked.
    if (!all.empty() && std::ranges::count(gaps, kind) == 0) continue;
    all.push_back({with_patterns(for_gaps(base, kind), rows), {}});
    for (const Gaps& own : gaps) all.back().is_chosen.push_back(own == kind);
  }
  return all;
}

SharedPrepared for_every_row(const SharedPrepared& base, const Table& rows) {
  Gaps all;
  for (const Gaps& own : gaps_in(*base, rows)) all = {all.of_formula || own.of_formula, all.of_group || own.of_group};
  return with_patterns(for_gaps(base, all), rows);
}

SharedPrepared with_recorded(const SharedPrepared& base, const std::map<std::string, Rules>& recorded,
                             const Options& options) {
  if (!base->inference) return base;
  if (recorded.empty()) return prepared_anew(*base, std::nullopt);
  const auto is_recorded = [&](const std::string& name) { return recorded.contains(name); };
  if (!std::ranges::all_of(target_names(*base, options), is_recorded)) return base;
  return with_limits_of(with_definitions_of(base, recorded.begin()->second), recorded);
}

SharedPrepared with_rules_of_method(const SharedPrepared& base, const Options& options) {
  std::map<std::string, Rules> inferred = rules_in_force(base, options);
  for (auto& [target, rules] : inferred) rules = by_origin(rules).inferred;
  return with_recorded(for_method(base, options), inferred, options);
}

std::vector<SharedPrepared> for_proofs_to_applicants(const SharedPrepared& base) {
  if (!base->inference) return {loosened(*base)};
  // The scale limits nothing, and a group changes only if `actionable` names it.
  Rules fewer = base->inference->of_data;
  fewer.together.clear();
  for (auto& feature : fewer.features) feature.second.special.clear();
  std::vector<SharedPrepared> all;
  if (!fewer.derived.empty()) all.push_back(loosened(*with_definitions_of(base, fewer)));
  fewer.derived.clear();
  all.push_back(loosened(*with_definitions_of(base, fewer)));
  return all;
}

std::map<std::string, Rules> rules_in_force(const SharedPrepared& base, const Options& options) {
  const SharedPrepared prepared = for_method(base, options);
  std::map<std::string, Rules> all;
  for (const std::string& name : target_names(*prepared, options)) all[name] = prepared->in_force(name, options)->rules;
  return all;
}

}  // namespace elsewise
