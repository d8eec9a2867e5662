// Changes as a person reads them, in sentences, the printed table and the page.
#pragma once

#include <string>

#include "elsewise/answer.h"
#include "elsewise/description.h"

namespace elsewise {

/// Throws InputError if the description has no such feature.
const Description::Feature& feature_named(const Description& description, const std::string& name);

/// A level in the rules' words, or a number with all its digits, since a rounder one might not be accepted.
std::string worded(const Description::Feature& feature, const Value& value);

struct WordedChange {
  std::string from;
  std::string to;
};

/// The same for both ends of a change. Nobody chooses a derived number, so that is rounded, and then reads
/// "about 65.33".
WordedChange worded(const Description::Feature& feature, const Change& change);

}  // namespace elsewise
