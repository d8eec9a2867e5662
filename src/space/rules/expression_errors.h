#pragma once

#include <string>

#include "expression/syntax.h"
#include "space/rules/rule_errors.h"

namespace elsewise {

/// Runs `work` on the Syntax of the expression at a dotted path. An ExpressionError from either becomes an InputError
/// that gives the line and the column.
template <class Work>
auto with_syntax(const Rules& rules, const std::string& path, std::string_view text, const Work& work) {
  try {
    return work(parse_expression(text));
  } catch (const ExpressionError& error) {
    int characters = 0;
    for_each_character(text.substr(0, error.at), [&](auto /*character*/, std::string_view /*bytes*/) { ++characters; });
    const auto start = rules.text_starts.find(path);
    if (start == rules.text_starts.end() || !rules.lines.contains(path))
      refuse_rule(rules, path, fmt::format("column {} of the expression: {}", characters + 1, error.what()));
    throw InputError(fmt::format("{}, line {}, column {}: {}: {}", rules.source, rules.lines.at(path),
                                 start->second + characters, path, error.what()));
  }
}

}  // namespace elsewise
