// What a letter's template may say of one row. No score, LOF, distance or note is among it.
#pragma once

#include <kainjow/mustache.hpp>

#include <map>
#include <string>

#include "elsewise/description.h"
#include "elsewise/levers.h"
#include "elsewise/options.h"

namespace elsewise {

struct Applicant {
  std::string id;
  std::map<std::string, std::string> cells;  ///< By column.
  const Explanation& result;
  const Levers& levers;
};

/// Every text is printable, and for HTML escaped.
kainjow::mustache::data letter_fields(const Description& description, const Options& options,
                                      const Applicant& applicant, bool is_html);

/// Every name that those can have, with an item in each list.
kainjow::mustache::data example_fields(const std::vector<std::string>& columns);

}  // namespace elsewise
