// Levels that rows have and the data lacks. Each is added after the known ones, as a level that no answer can move to.
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "elsewise/explainer.h"
#include "explain/prepared.h"
#include "space/rules/expression_rules.h"
#include "table/cell.h"
#include "table/limits.h"

namespace elsewise {
namespace {

/// The level that a cell stands for, unless the category has it already or cannot hold it.
std::optional<Level> level_to_add(const Category& category, const std::string& cell) {
  // A model may tell any two spellings apart.
  if (category.is_text())
    return category.index.find_exactly(cell) ? std::nullopt : std::optional(Level{.values = {}, .reachable = false});
  const std::optional<double> number = parse_number(cell);
  if (!number || category.index.find(*number)) return std::nullopt;
  return Level{.values = {*number}, .reachable = false};
}

/// Whether one of the other models refuses every level that it does not know.
bool has_strict_encoder(const Prepared& prepared, const Category& category) {
  return std::ranges::any_of(prepared.others, [&](const PreparedOther& other) {
    const auto& columns = other.model->columns;
    const auto input = static_cast<std::size_t>(std::ranges::find(columns, category.inputs.front()) - columns.begin());
    const auto& inputs = other.model->source->signature().inputs;
    return input < inputs.size() && !inputs[input].levels.empty() && !inputs[input].takes_unknown;
  });
}

}  // namespace

Prepared::Prepared(const Prepared& base, Space wider)
    : rules(base.rules),
      sha256(base.sha256),
      data_rows(base.data_rows),
      shared_space(std::make_shared<Space>(std::move(wider))),
      rulebook(base.rulebook),
      shared_data(base.shared_data),
      warnings(base.warnings),
      is_narrowed(base.is_narrowed) {
  ModelPair::operator=(base.on(space, data));
  for (const PreparedOther& other : base.others) others.push_back({other.on(space, data), other.given});
  resolve_expressions(rulebook, rules, space);
}

Explainer Explainer::with_levels(const std::map<std::string, std::vector<std::string>>& levels) const {
  Space space = prepared_->space;
  bool is_wider = false;
  for (Category& category : space.categories) {
    const auto given = levels.find(category.name);
    if (given == levels.end() || category.is_group || has_strict_encoder(*prepared_, category)) continue;
    for (const std::string& cell : given->second) {
      auto level = level_to_add(category, cell);
      if (!level) continue;
      category.index.add(category.names.emplace_back(category.is_text() ? cell : spell(level->values.front())));
      category.levels.push_back(std::move(*level));
      is_wider = true;
    }
    at_place(fmt::format("column \"{}\"", category.name), [&] { limits::kLevels.check(category.levels.size()); });
  }
  if (!is_wider) return *this;
  auto prepared = std::make_shared<Prepared>(*prepared_, std::move(space));
  prepared->without_new_levels = prepared_;
  prepared->new_levels = levels;
  Explainer wider = *this;
  wider.prepared_ = std::move(prepared);
  return wider;
}

}  // namespace elsewise
