// Targets and changes as a person reads them, in sentences, letters, the printed table and the page.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "elsewise/answer.h"
#include "elsewise/description.h"
#include "elsewise/options.h"
#include "space/rules/number_marks.h"

namespace elsewise {

/// "a, b and c"
std::string in_a_list(std::span<const std::string> parts);

/// The line of a printed table that says what counts as accepted. Empty if that is not known.
std::string criterion_line(const std::string& criterion);

/// What a row's answers reach.
struct Goal {
  std::string outcome{};  ///< The rules' word, which comes before the rest. Under "opposite", no word fits all rows.
  bool is_acceptance = false;
  std::vector<std::string> classes{};  ///< Those of any other target that is no interval.
  // Of an interval. An open end is empty.
  std::string low{};
  std::string high{};
};
Goal goal_of(const Description& description, const Options& options, const Explanation& result);

/// Throws InputError if the description has no such feature.
const Description::Feature& feature_named(const Description& description, const std::string& name);

/// A value that a row has: a level in the rules' words, or a number with their `percent` and `decimals`.
std::string worded(const Description::Feature& feature, const Value& value);

/// The first number in a text, such as "about -1234.5%", with these marks.
std::string with_marks(std::string_view plain, const NumberMarks& marks);
/// The same with a unit such as $ before its first digit.
std::string with_unit_in_front(std::string text, std::string_view unit);

inline constexpr std::string_view kAbout = "about ";

struct WordedChange {
  std::string from{};  ///< "(empty)" if the change is filled.
  std::string to{};
  bool is_filled = false;      ///< The row has no value here.
  std::string_view further{};  ///< "more" or "less", if going somewhat further is accepted too.
  // The ends of a proved range that holds more than `to`. Then there is no `further`, which is of another box.
  std::string low{};
  std::string high{};

  /// "68 or somewhat more", with a unit after the number.
  [[nodiscard]] std::string advice(std::string_view unit = {}) const;
};

/// One of an answer's changes or consequences. An advised number is rounded only to one that is known to be accepted
/// too. Nobody chooses a derived number, so that is always rounded, and then reads "about 65.33".
WordedChange worded(const Description& description, const Answer& answer, const Change& change);

/// The same without ranges and exponents. A long value of the row's own is rounded too, and then reads "about 0.766".
/// There is no `further` for a whole number, nor beside a policy, which going further might break.
WordedChange worded_for_applicant(const Description& description, const Answer& answer, Change change);

}  // namespace elsewise
