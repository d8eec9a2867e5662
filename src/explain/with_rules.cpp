// Rules for one call. All that was prepared from the models and the data is shared.
#include <utility>

#include "elsewise/explainer.h"
#include "explain/prepared.h"
#include "table/digest.h"

namespace elsewise {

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
      is_narrowed(true),
      densities_(base.densities_) {}

Explainer Explainer::with_rules(const Rules& rules) const {
  const Prepared& base = *prepared_;
  Explainer other = *this;
  // Rules know only the levels of the data, so they come first.
  if (base.without_new_levels) {
    other.prepared_ = base.without_new_levels;
    return other.with_rules(rules).with_levels(base.new_levels);
  }
  other.prepared_ = std::make_shared<Prepared>(base, narrowed(base.rules, base.rulebook, base.space, rules));
  return other;
}

}  // namespace elsewise
