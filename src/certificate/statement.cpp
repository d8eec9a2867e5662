#include "certificate/statement.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "certificate/linear_conditions.h"
#include "problem/option_words.h"
#include "space/domain/rule_extent.h"

namespace elsewise::certificate {
namespace {

using Json = nlohmann::ordered_json;

Json end_as_json(double end) { return std::isinf(end) ? Json() : Json(end); }

/// Gives each derived number that the row has the ends that its formula has over the other axes.
void free_derived(Domain& domain) {
  RuleExtent extent(domain);
  const bool is_defined = extent.narrow_derived();
  for (const Derived& derived : domain.derived) {
    Axis& axis = domain.axes[derived.number];
    if (std::ranges::count(domain.missing, derived.number) > 0) continue;
    const Range ends = is_defined ? extent.extent.numbers[derived.number] : derived.defined;
    std::tie(axis.low, axis.high) = std::pair(ends.low, ends.high);
  }
}

/// Moves a link's tolerance into its ends. An empty cell has not risen or fallen.
void close_link(LinearLimit& link, const Domain& domain) {
  double size = 0;
  for (std::size_t i = 0; i < domain.axes.size(); ++i) {
    if (std::ranges::count(domain.missing, i) > 0) link.factors[i] = 0;
    const Axis& axis = domain.axes[i];
    size += std::abs(link.factors[i]) * std::max(std::abs(axis.low - axis.own), std::abs(axis.high - axis.own));
  }
  const bool is_whole = link.slack == 0 && std::ranges::all_of(link.factors, is_exact);
  const double slack = std::exchange(link.slack, 0) + (is_whole ? 0 : 4 * kDoubleSpacing * size);
  link.low -= slack;
  link.high += slack;
}

Json grid_as_json(const Axis& axis) {
  Json grid{{"low", axis.low}, {"high", axis.high}};
  if (axis.is_fixed()) return grid;
  if (!axis.values.empty()) {
    grid["values"] = std::vector(axis.values.begin(), axis.values.end());
  } else if (axis.digits) {
    grid["digits"] = {axis.digits.count, axis.digits.finest, axis.digits.coarsest};
  } else if (axis.step > 0) {
    grid.update({{"step", axis.step}, {"origin", axis.origin}});
  }
  if (!axis.codes.empty()) grid["codes"] = std::vector(axis.codes.begin(), axis.codes.end());
  return grid;
}

}  // namespace

std::string as_json(std::string_view text) { return Json(text).dump(); }

std::variant<Statement, std::string> Statement::of(const Run& run, const Instance& instance,
                                                   std::optional<std::size_t> alone) {
  Statement made(run, instance, alone);
  auto compiled = made.compiled({});
  if (std::holds_alternative<NoRoom>(compiled)) return "a number has no allowed value";
  Domain& domain = made.domain_ = std::get<Domain>(std::move(compiled));
  free_derived(domain);
  for (LinearLimit& link : domain.links) close_link(link, domain);
  made.state_conditions();
  for (const std::size_t feature : instance.fillable()) {
    const auto filled = made.compiled({&feature, 1});
    if (std::holds_alternative<NoRoom>(filled)) continue;
    for (const auto& [number, formula] : made.book_.derived) {
      if (std::ranges::count(features_in(formula, made.space_), feature) > 0)
        return "a formula reads an empty cell that may be filled";
    }
    made.fillable_.push_back(feature);
    if (feature < domain.axes.size()) {
      domain.axes[feature] = std::get<Domain>(filled).axes[feature];
    } else {
      domain.choices[feature - domain.axes.size()] = std::get<Domain>(filled).choices[feature - domain.axes.size()];
    }
  }
  return made;
}

void Statement::state_conditions() {
  if (run_.options().lof.enabled) left_out_.emplace_back("the LOF limit");
  for (const Derived& derived : domain_.derived) left_out_.push_back(derived.formula->name);
  const std::vector<std::size_t> fillable = instance_.fillable();
  for (const auto& condition : domain_.conditions) {
    // To fill a cell that it reads would make it another condition.
    const auto reads_fillable = [&](const Rulebook::Condition& rule) {
      const std::vector<std::size_t> read = features_in(rule.test, space_);
      return rule.name == condition->name && std::ranges::find_first_of(read, fillable) != read.end();
    };
    const LinearCondition linear =
        std::ranges::any_of(book_.conditions, reads_fillable) ? LinearCondition() : as_links(*condition, domain_);
    domain_.links.insert(domain_.links.end(), linear.links.begin(), linear.links.end());
    if (!linear.is_whole && std::ranges::count(left_out_, condition->name) == 0) left_out_.push_back(condition->name);
  }
}

std::variant<Domain, NoRoom> Statement::compiled(std::span<const std::size_t> filled) const {
  std::vector<std::size_t> missing = instance_.reading().missing;
  std::erase_if(missing, [&](std::size_t feature) { return std::ranges::count(filled, feature) > 0; });
  return compile_features(book_, space_, instance_.reading().point, {missing, filled, alone_}, run_.options());
}

Domain Statement::engine_domain(std::span<const std::size_t> filled) const {
  return std::get<Domain>(compiled(filled));
}

bool Statement::is_empty(std::size_t feature) const { return std::ranges::count(domain_.missing, feature) > 0; }
bool Statement::is_fillable(std::size_t feature) const { return std::ranges::count(fillable_, feature) > 0; }

Outlay Statement::outlay(std::span<const std::size_t> filled) const {
  Outlay paid;
  for (const std::size_t feature : filled)
    paid = {accumulate(domain_.norm, paid.sum, fill_length(book_, feature)), paid.changes + 1};
  return paid;
}

Scope Statement::scope(std::span<const std::size_t> filled, double& radius) const {
  Domain domain = engine_domain(filled);
  domain.links = domain_.links;
  std::vector<bool> is_free(domain.features());
  for (const std::size_t feature : filled) is_free[feature] = true;
  for (std::size_t i = 0; i < domain.axes.size(); ++i) {
    Axis& axis = domain.axes[i];
    if (axis.is_derived) std::tie(axis.low, axis.high) = std::pair(domain_.axes[i].low, domain_.axes[i].high);
    // The apex of a filled number is its low end.
    if (is_free[i]) domain.row.numbers[i] = axis.own = axis.low;
    if (std::exchange(axis.is_derived, false)) is_free[i] = true;
    if (is_free[i]) axis.up = axis.down = 0;
  }
  return {std::move(domain), std::move(is_free), outlay(filled), most_changes(), radius};
}

Scope Statement::scope_beyond(std::span<const std::size_t> filled, const Point& answer, double& radius) const {
  Domain domain = engine_domain(filled).with_overshoots();
  for (std::size_t i = 0; i < domain.axes.size(); ++i) {
    Axis& axis = domain.axes[i];
    if (axis.is_derived) continue;
    const double value = answer.numbers[i];
    std::tie(axis.low, axis.high) =
        std::pair(std::min(value, axis.further(value)), std::max(value, axis.further(value)));
  }
  for (std::size_t c = 0; c < domain.choices.size(); ++c) {
    std::ranges::fill(domain.choices[c].length, kInfinity);
    domain.choices[c].length[answer.levels[c]] = 0;
  }
  free_derived(domain);
  for (Axis& axis : domain.axes) {
    if (axis.overshoot.share == 0) axis.step = 0;
    axis.is_derived = false;
    axis.ranking = {};
    axis.up = axis.down = 0;
  }
  std::vector<bool> is_free(domain.features(), true);
  return {std::move(domain), std::move(is_free), {}, std::nullopt, radius};
}

/// The empty cell is -1.
std::vector<int> Statement::levels_in_order(std::size_t feature) const {
  const Choice& choice = domain_.choices[feature - domain_.axes.size()];
  if (is_empty(feature) && !is_fillable(feature)) return {-1};
  std::vector<int> levels{is_empty(feature) ? -1 : choice.own};
  for (int level = 0; level < std::ssize(choice.length); ++level) {
    if (choice.allows(level) && level != levels.front()) levels.push_back(level);
  }
  return levels;
}

std::vector<std::vector<int>> Statement::places() const {
  std::vector<std::vector<int>> all(domain_.axes.size());
  for (const Choice& choice : domain_.choices) {
    const std::vector<int> levels = levels_in_order(all.size());
    std::vector<int>& places = all.emplace_back(choice.length.size());
    for (int place = 0; place < std::ssize(levels); ++place) {
      if (levels[place] >= 0) places[levels[place]] = place;
    }
  }
  return all;
}

std::string Statement::number_as_json(std::size_t number) const {
  const Axis& axis = domain_.axes[number];
  Json json{{"name", space_.name(number)}, {"value", is_empty(number) ? Json() : Json(axis.own)}};
  if (is_empty(number) && !is_fillable(number)) return json.dump();
  json.update(grid_as_json(axis));
  if (is_fillable(number)) {
    json["fill"] = fill_length(book_, number);
  } else if (axis.is_derived) {
    json["derived"] = true;
  } else if (axis.is_linear() || (axis.is_fixed() && axis.low == axis.own)) {
    json.update({{"up", axis.up}, {"down", axis.down}});
  } else {
    const Percentiles& percentiles = *axis.ranking.percentiles;
    json.update({{"up", axis.ranking.cost.up}, {"down", axis.ranking.cost.down}});
    json["percentiles"] = Json::array({percentiles.values(), percentiles.shares()});
  }
  const auto& [share, ends, is_whole] = axis.overshoot;
  if (share > 0 && (axis.low != axis.own || axis.high != axis.own))
    json["overshoot"] = {{"share", share}, {"low", ends.low}, {"high", ends.high}, {"whole", is_whole}};
  return json.dump();
}

std::string Statement::category_as_json(std::size_t feature) const {
  const std::size_t c = feature - domain_.axes.size();
  const Category& category = space_.categories[c];
  Json json{{"name", category.name}, {"columns", Json::array()}, {"levels", Json::array()}};
  for (const std::size_t input : category.inputs) json["columns"].push_back(space_.columns[input]);
  for (const int level : levels_in_order(feature)) {
    if (level < 0) {
      json["levels"].push_back({{"name", ""}, {"cells", Json::array_t(category.inputs.size())}, {"length", 0}});
      continue;
    }
    const std::string& name = category.names[level];
    json["levels"].push_back(
        {{"name", name},
         {"cells", category.is_text() ? Json::array({name}) : Json(category.levels[level].values)},
         {"length", is_empty(feature) ? fill_length(book_, feature) : domain_.choices[c].length[level]}});
  }
  return json.dump();
}

std::string Statement::fields() const {
  std::vector<std::string> features;
  features.reserve(domain_.features());
  for (std::size_t feature = 0; feature < domain_.features(); ++feature)
    features.push_back(feature < domain_.axes.size() ? number_as_json(feature) : category_as_json(feature));
  Json links = Json::array();
  for (const LinearLimit& link : domain_.links) {
    Json factors = Json::array();
    for (std::size_t i = 0; i < link.factors.size(); ++i) {
      if (link.factors[i] != 0) factors.push_back({i, link.factors[i]});
    }
    links.push_back({{"factors", factors}, {"low", end_as_json(link.low)}, {"high", end_as_json(link.high)}});
  }
  const std::string_view norm = kNormWords.at(static_cast<std::size_t>(domain_.norm));
  return fmt::format("\"features\":[\n{}],\n\"norm\":\"{}\",\n\"links\":{},\n{}\"left_out\":{},\n",
                     fmt::join(features, ",\n"), norm, links.dump(),
                     most_changes() ? fmt::format("\"max_changes\":{},\n", *most_changes()) : "",
                     Json(left_out_).dump());
}

}  // namespace elsewise::certificate
