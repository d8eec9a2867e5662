#include "space/domain/rule_extent.h"

#include <algorithm>
#include <cmath>

#include "numeric/vectors.h"

namespace elsewise {
namespace {

/// For soundness: a strip into which another is put is widened by this share of the terms' size.
constexpr double kSubstitutionSlack = 8 * kDoubleSpacing;
/// One rule's narrowing helps another's. Later rounds gain little.
constexpr int kDomainRounds = 3;

/// An end at which the rule is strict, as in x > 5, stays at 5 and not a rounding above it. Methods would take that for
/// an answer as it is.
double as_round_end(double end, double outwards) {
  const double beyond = std::nextafter(end, outwards);
  return decimal_places(beyond) + 2 < decimal_places(end) ? beyond : end;
}

}  // namespace

RuleExtent::RuleExtent(const Domain& domain) : follows(domain.axes.size()), domain_(domain) {
  for (const Axis& axis : domain.axes) extent.numbers.push_back({axis.low, axis.high});
  for (const Derived& derived : domain.derived) extent.numbers[derived.number] = derived.defined;
  for (const Choice& choice : domain.choices) {
    std::vector<int>& levels = extent.levels.emplace_back();
    for (int level = 0; level < std::ssize(choice.length); ++level) {
      if (choice.allows(level)) levels.push_back(level);
    }
  }
}

void RuleExtent::set(const Point& point) {
  for (const std::size_t i : domain_.named.numbers) extent.numbers[i] = {point.numbers[i], point.numbers[i]};
  for (const std::size_t c : domain_.named.categories) extent.levels[c].assign(1, point.levels[c]);
}

bool RuleExtent::may_stay(const Derived& derived) const {
  const auto& [numbers, categories] = derived.formula->inputs;
  const auto has_value = [&](std::size_t i) {
    return extent.numbers[i].low <= domain_.row.numbers[i] && domain_.row.numbers[i] <= extent.numbers[i].high;
  };
  const auto has_level = [&](std::size_t c) { return std::ranges::count(extent.levels[c], domain_.row.levels[c]) > 0; };
  return !follows[derived.number] && std::ranges::all_of(numbers, has_value) &&
         std::ranges::all_of(categories, has_level);
}

bool RuleExtent::must_stay(const Derived& derived) const {
  const auto& [numbers, categories] = derived.formula->inputs;
  const auto is_value = [&](std::size_t i) {
    return extent.numbers[i].low == domain_.row.numbers[i] && extent.numbers[i].high == domain_.row.numbers[i];
  };
  const auto is_level = [&](std::size_t c) {
    return extent.levels[c].size() == 1 && extent.levels[c].front() == domain_.row.levels[c];
  };
  return std::ranges::all_of(numbers, is_value) && std::ranges::all_of(categories, is_level);
}

Range RuleExtent::values_of(const Derived& derived) const {
  const Range& range = extent.numbers[derived.number];
  const Image computed = must_stay(derived) ? Image{kInfinity, -kInfinity} : image(*derived.formula);
  Range values{std::max(range.low, computed.low), std::min(range.high, computed.high)};
  const double own = domain_.row.numbers[derived.number];
  if (own < range.low || own > range.high || !may_stay(derived)) return values;
  return values.low > values.high ? Range{own, own} : Range{std::min(values.low, own), std::max(values.high, own)};
}

bool RuleExtent::narrow_derived() {
  return std::ranges::all_of(domain_.derived, [&](const Derived& derived) {
    culprit_ = derived.formula.get();
    const Range& range = extent.numbers[derived.number] = values_of(derived);
    return range.low <= range.high;
  });
}

bool RuleExtent::shave(const RowExpression& own, const std::function<bool()>& is_possible) {
  culprit_ = &own;
  if (!is_possible()) return false;
  for (const std::size_t c : own.inputs.categories) {
    if (extent.levels[c].size() == 1) continue;
    std::vector<int> levels = std::move(extent.levels[c]);
    std::erase_if(levels, [&](int level) {
      extent.levels[c].assign(1, level);
      return !is_possible();
    });
    if (levels.empty()) return false;
    extent.levels[c] = std::move(levels);
  }
  for (const std::size_t i : own.inputs.numbers) {
    Range& range = extent.numbers[i];
    for (double Range::*const end : {&Range::low, &Range::high}) {
      const Range whole = range;
      const double other = end == &Range::low ? whole.high : whole.low;
      // Whether no point between this end and a value is possible.
      const auto is_lost = [&](double value) {
        range = {std::min(whole.*end, value), std::max(whole.*end, value)};
        return !is_possible();
      };
      const bool has_loss = whole.low < whole.high && is_lost(whole.*end);
      if (has_loss && is_lost(other)) return false;
      const double kept = has_loss ? domain_.axes[i].flip({whole.*end, other}, is_lost).first : whole.*end;
      range = whole;
      range.*end = kept;
    }
  }
  return true;
}

bool RuleExtent::narrow() {
  if (!narrow_derived()) return false;
  for (const auto& condition : domain_.conditions) {
    if (image(*condition).is_true()) continue;
    if (!shave(*condition, [&] { return image(*condition).may_be_true(); })) return false;
  }
  for (std::size_t d = domain_.derived.size(); d-- > 0;) {
    const Derived& derived = domain_.derived[d];
    const auto has_values = [&] {
      const Range values = values_of(derived);
      return values.low <= values.high;
    };
    if (!shave(*derived.formula, has_values)) return false;
  }
  return narrow_derived();
}

bool RuleExtent::holds_throughout() {
  const auto may_be_fraction = [&](std::size_t i) {
    return extent.numbers[i].low < extent.numbers[i].high && domain_.axes[i].step != 1;
  };
  for (const Derived& derived : domain_.derived) {
    const Image computed = image(*derived.formula);
    const bool is_defined =
        !computed.may_be_undefined && computed.low >= derived.defined.low && computed.high <= derived.defined.high &&
        !(derived.is_whole && std::ranges::any_of(derived.formula->inputs.numbers, may_be_fraction));
    if (!is_defined && !must_stay(derived)) return false;
    extent.numbers[derived.number] = derived.defined;
    extent.numbers[derived.number] = values_of(derived);
  }
  return std::ranges::all_of(domain_.conditions, [&](const auto& condition) { return image(*condition).is_true(); });
}

std::optional<Strip> RuleExtent::strip(const Derived& derived) const {
  const Expression& formula = derived.formula->expression;
  auto result = strip_of(formula, formula.root(), extent);
  if (!result || !may_stay(derived)) return result;
  double offset = domain_.row.numbers[derived.number];
  double size = std::abs(offset);
  for (const std::size_t i : derived.formula->inputs.numbers) {
    offset -= result->slopes[i] * domain_.row.numbers[i];
    size += std::abs(result->slopes[i] * domain_.row.numbers[i]) + std::abs(offset);
  }
  result->offsets = {std::min(result->offsets.low, offset - kSubstitutionSlack * size),
                     std::max(result->offsets.high, offset + kSubstitutionSlack * size)};
  return result;
}

void RuleExtent::substitute(Strip& strip) const {
  const auto size_of = [](const Range& range) { return std::max(std::abs(range.low), std::abs(range.high)); };
  for (std::size_t d = domain_.derived.size(); d-- > 0;) {
    const Derived& derived = domain_.derived[d];
    const double slope = std::exchange(strip.slopes[derived.number], 0);
    if (slope == 0) continue;
    Range offsets = extent.numbers[derived.number];
    double size = size_of(strip.offsets);
    if (const auto own = this->strip(derived); own && own->width() < offsets.high - offsets.low) {
      offsets = own->offsets;
      for (const std::size_t i : derived.formula->inputs.numbers) {
        size += (std::abs(strip.slopes[i]) + std::abs(slope * own->slopes[i])) * size_of(extent.numbers[i]);
        strip.slopes[i] += slope * own->slopes[i];
      }
    }
    const double slack = kSubstitutionSlack * (size + std::abs(slope) * size_of(offsets));
    strip.offsets.low += std::min(slope * offsets.low, slope * offsets.high) - slack;
    strip.offsets.high += std::max(slope * offsets.low, slope * offsets.high) + slack;
  }
}

void RuleExtent::chain(std::span<double> slopes) const {
  for (std::size_t d = domain_.derived.size(); d-- > 0;) {
    const Derived& derived = domain_.derived[d];
    const double slope = std::exchange(slopes[derived.number], 0);
    const Expression& formula = derived.formula->expression;
    if (const auto own = slope == 0 ? std::nullopt : strip_of(formula, formula.root(), extent))
      add_scaled(slopes, slope, own->slopes);
  }
}

std::optional<std::string> narrow_by_expressions(Domain& domain) {
  if (!domain.has_expressions()) return std::nullopt;
  RuleExtent rules(domain);
  for (int round = 0; round < kDomainRounds; ++round) {
    if (!rules.narrow()) return rules.culprit();
  }
  for (const std::size_t i : domain.named.numbers) {
    Axis& axis = domain.axes[i];
    const auto [low, high] = rules.extent.numbers[i];
    if (axis.is_derived) continue;
    const bool is_open = axis.step == 0 && low < high;
    if (low > axis.low) axis.low = is_open ? as_round_end(low, -kInfinity) : low;
    if (high < axis.high) axis.high = is_open ? as_round_end(high, kInfinity) : high;
  }
  for (const std::size_t c : domain.named.categories) {
    Choice& choice = domain.choices[c];
    for (int level = 0; level < std::ssize(choice.length); ++level) {
      if (level != choice.own && !std::ranges::binary_search(rules.extent.levels[c], level))
        choice.length[level] = kInfinity;
    }
  }
  return std::nullopt;
}

}  // namespace elsewise
