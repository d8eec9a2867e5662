#include "report/wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "elsewise/error.h"
#include "numeric/decimal.h"
#include "table/cell.h"
#include "table/names.h"

namespace elsewise {
namespace {

/// A derived number keeps this many digits, and all those before its point.
constexpr int kReadableDigits = 4;
/// One with no more places than this, such as a sum in cents, is readable as it is.
constexpr int kReadablePlaces = 2;

/// Any other class may be a rejection, so it is named. So is one that the user did not choose: 1 often means
/// "defaults".
constexpr std::array<std::string_view, 7> kAccepting{"1", "true", "yes", "accept", "accepted", "approve", "approved"};

double to_digits(double value, int digits) {
  if (decimal_places(value) <= kReadablePlaces) return value;
  if (std::abs(value) >= std::pow(10.0, digits)) return std::round(value);
  return parse_number(fmt::format("{:.{}g}", value, digits)).value_or(value);
}

}  // namespace

std::string in_a_list(std::span<const std::string> parts) {
  if (parts.size() < 2) return parts.empty() ? "" : parts.front();
  return fmt::format("{} and {}", fmt::join(parts.first(parts.size() - 1), ", "), parts.back());
}

bool means_acceptance(const Options& options, const Explanation& result) {
  const bool is_chosen = !options.target.empty() && options.target != "opposite";
  return is_chosen && !result.is_interval && std::ranges::count(kAccepting, folded(result.target)) > 0;
}

IntervalEnds interval_ends(const Explanation& result) {
  const std::size_t dots = result.target.find("..");
  return {result.target.substr(0, dots), result.target.substr(dots + 2)};
}

const Description::Feature& feature_named(const Description& description, const std::string& name) {
  const auto feature = std::ranges::find(description.features, name, &Description::Feature::name);
  if (feature == description.features.end()) throw InputError("the answers are not those of this description");
  return *feature;
}

std::string worded(const Description::Feature& feature, const Value& value) {
  const auto* level = std::get_if<std::string>(&value);
  if (level == nullptr) return spell(std::get<double>(value));
  // A level that came with the rows is not in the description.
  const auto place = static_cast<std::size_t>(std::ranges::find(feature.levels, *level) - feature.levels.begin());
  return place < feature.level_labels.size() ? feature.level_labels[place] : *level;
}

WordedChange worded(const Description::Feature& feature, const Change& change) {
  if (!feature.is_derived) return {worded(feature, change.from), worded(feature, change.to)};
  const double from = std::get<double>(change.from);
  const double to = std::get<double>(change.to);
  int digits = kReadableDigits;
  while (digits < std::numeric_limits<double>::max_digits10 && to_digits(from, digits) == to_digits(to, digits))
    ++digits;
  const auto shown = [digits](double value) {
    const double rounded = to_digits(value, digits);
    return std::string(rounded == value ? "" : kAbout) + spell(rounded);
  };
  return {shown(from), shown(to)};
}

}  // namespace elsewise
