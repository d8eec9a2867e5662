#include "space/compile.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "space/links.h"
#include "table/names.h"

namespace elsewise {
namespace {

/// The farthest value within `amount` of `own`: above it if `sign` is 1, and below it if it is -1.
double farthest_within(const Amount& amount, double own, double sign) {
  const double size = amount.percent ? amount.value * std::abs(own) / 100 : amount.value;
  const int places = amount.percent ? decimal_places(own) + decimal_places(amount.value) + 2
                                    : std::max(decimal_places(own), decimal_places(size));
  if (resolves(std::abs(own) + size, places)) return round_to_places(own + sign * size, places);
  // The nearest double may lie past the limit: near 1.7e15, a rise of 2.9 would become one of 3.
  const long double limit = as_written(own) + sign * as_written(size);
  const auto nearest = static_cast<double>(limit);
  const bool is_past = sign * (as_written(nearest) - limit) > kWrittenSpacing * std::abs(limit);
  return is_past ? std::nextafter(nearest, own) : nearest;
}

std::variant<Axis, NoRoom> make_axis(const Number& number, const Rulebook& book, const Rulebook::Feature& feature,
                                     double own, bool continuous) {
  const FeatureRules& rules = feature.rules;
  const double unit = book.scale == Scale::mad && number.mad > 0 ? number.mad : number.range();
  Axis axis{own, own, own, own, 0, rules.cost.up / unit, rules.cost.down / unit, {}};
  if (std::ranges::count(rules.special, own) > 0) return axis;
  axis.codes = rules.special;

  const End low = end_of(axis, number, book, feature, -1);
  const End high = end_of(axis, number, book, feature, 1);
  if (rules.step) {
    axis.step = *rules.step;
  } else if (number.whole && (!continuous || number.storage == Storage::integer)) {
    axis.step = 1;
    axis.origin = 0;
  }
  axis.low = axis.above(low.value);
  axis.high = axis.below(high.value);
  if (axis.step > 0) {
    axis.low = std::max(low.value, axis.tidy(axis.low));
    axis.high = std::min(high.value, axis.tidy(axis.high));
  }
  if (axis.low <= axis.high) return axis;
  const std::string_view grid = rules.step ? "on its step " : (axis.step > 0 ? "that is whole " : "");
  return NoRoom{fmt::format("{} is {}, and no value {}is at least {} ({}) and at most {} ({})", number.name, own,
                            low.value > high.value ? "" : grid, low.value, low.rule, high.value, high.rule)};
}

Choice make_choice(const Category& category, const Rulebook::Feature& feature, int own, Norm norm) {
  const FeatureRules& rules = feature.rules;
  const bool ordered = !feature.rank.empty();
  Choice choice{own, std::vector<double>(category.levels.size(), kInfinity), ordered ? 1.0 : 2.0};
  // A level that the rules do not know has no place in an order and is not listed in `moves`, so it stays.
  const bool stays = feature.frozen || (ordered && std::cmp_greater_equal(own, feature.rank.size())) ||
                     (rules.moves && std::cmp_greater_equal(own, feature.moves.size()));
  for (std::size_t to = 0; to < category.levels.size() && !stays; ++to) {
    if (!category.levels[to].reachable || (rules.moves && !feature.moves[own][to]) ||
        (rules.allowed && !feature.allowed[to])) {
      continue;
    }
    if (!ordered) {
      choice.length[to] = rules.cost.up * level_distance(norm);
      continue;
    }
    const int rise = feature.rank[to] - feature.rank[own];
    const auto& most = rise > 0 ? rules.max_increase : rules.max_decrease;
    if (rules.direction == (rise > 0 ? Direction::down : Direction::up) || (most && std::abs(rise) > most->value)) {
      continue;
    }
    choice.length[to] =
        (rise > 0 ? rules.cost.up : rules.cost.down) * std::abs(rise) / static_cast<double>(feature.rank.size() - 1);
  }
  choice.length[own] = 0;
  return choice;
}

}  // namespace

End end_of(const Axis& axis, const Number& number, const Rulebook& book, const Rulebook::Feature& feature,
           double sign) {
  const FeatureRules& rules = feature.rules;
  const bool upper = sign > 0;
  End end{upper ? std::max(number.ordinary_high, axis.own) : std::min(number.ordinary_low, axis.own),
          "the range of the data"};
  if (const auto& limit = upper ? rules.max : rules.min) end = {*limit, upper ? "max" : "min"};
  const auto restrict = [&](double value, std::string_view rule) {
    if (sign * value < sign * end.value) end = {value, rule};
  };
  if (feature.frozen) restrict(axis.own, book.by_actionable ? "actionable" : "frozen");
  if (rules.direction == (upper ? Direction::down : Direction::up)) restrict(axis.own, "direction");
  if (const auto& amount = upper ? rules.max_increase : rules.max_decrease) {
    restrict(farthest_within(*amount, axis.own, sign), upper ? "max_increase" : "max_decrease");
  }
  return end;
}

std::variant<Domain, NoRoom> compile(const Rulebook& book, const Space& space, const Point& row,
                                     std::span<const std::size_t> missing, const Options& options) {
  Domain domain{options.norm, row, {}, {}, {}, {}, {missing.begin(), missing.end()}};
  Rulebook::Feature stays;
  stays.frozen = true;
  const auto rules_of = [&](std::size_t feature) -> const Rulebook::Feature& {
    return std::ranges::count(missing, feature) > 0 ? stays : book.features[feature];
  };
  std::vector<std::string> forced;
  for (std::size_t i = 0; i < space.numbers.size(); ++i) {
    auto axis = make_axis(space.numbers[i], book, rules_of(i), row.numbers[i], options.continuous);
    if (auto* none = std::get_if<NoRoom>(&axis)) return std::move(*none);
    if (!domain.axes.emplace_back(std::get<Axis>(axis)).allows(row.numbers[i])) forced.push_back(space.name(i));
  }
  for (std::size_t c = 0; c < space.categories.size(); ++c) {
    domain.choices.push_back(
        make_choice(space.categories[c], rules_of(space.numbers.size() + c), row.levels[c], options.norm));
  }

  for (const auto& link : book.links)
    domain.links.push_back(link_for_row(link.limit, link.on_changes, domain.axes, space.numbers));
  if (!domain.contains(row)) {
    if (const auto link = first_impossible_link(domain.links, domain.axes)) {
      return NoRoom{fmt::format("link[{}] cannot hold within the ranges and the other rules", *link + 1)};
    }
  }

  const auto most = book.max_changes;
  if (most && std::cmp_less(*most, forced.size())) {
    return NoRoom{fmt::format("max_changes is {}, but min and max force {} to change", *most, quoted_list(forced))};
  }
  if (most && std::cmp_less(*most, space.size())) {
    Cap& cap = domain.caps.emplace_back(Cap{std::vector<std::size_t>(space.size()), static_cast<std::size_t>(*most)});
    std::iota(cap.features.begin(), cap.features.end(), 0);
  }
  return domain;
}

}  // namespace elsewise
