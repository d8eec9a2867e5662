// Targets and changes as a person reads them, in sentences, letters, the printed table and the page.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "elsewise/answer.h"
#include "elsewise/description.h"
#include "elsewise/options.h"

namespace elsewise {

/// "a, b and c"
std::string in_a_list(std::span<const std::string> parts);

/// Whether the row's target is a class that can be called "accepted".
bool means_acceptance(const Options& options, const Explanation& result);

/// Of a target that is an interval. An open end is empty.
struct IntervalEnds {
  std::string low;
  std::string high;
};
IntervalEnds interval_ends(const Explanation& result);

/// Throws InputError if the description has no such feature.
const Description::Feature& feature_named(const Description& description, const std::string& name);

/// A level in the rules' words, or a number with all its digits, since a rounder one might not be accepted.
std::string worded(const Description::Feature& feature, const Value& value);

inline constexpr std::string_view kAbout = "about ";

struct WordedChange {
  std::string from;
  std::string to;
};

/// The same for both ends of a change. Nobody chooses a derived number, so that is rounded, and then reads
/// "about 65.33".
WordedChange worded(const Description::Feature& feature, const Change& change);

}  // namespace elsewise
