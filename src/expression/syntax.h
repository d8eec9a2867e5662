// An expression as it was written, before its names are known. docs/guide/rules.md has the language.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "table/limits.h"

namespace elsewise {

struct Syntax {
  enum class Kind {
    number,
    text,  ///< In quotes.
    name,
    call,
    list,
    operation,  ///< + - * / < <= > >= == != in, and, or, not. A minus may have one operand.
  };

  Kind kind = Kind::number;
  std::string word{};  ///< The text, the name, the function or the operator.
  std::size_t at = 0;  ///< The byte at which that word starts.
  std::vector<Syntax> operands{};
  double number = 0;
  std::size_t depth = 1;  ///< Of the deepest operand, counted from here.
};

/// A fault at a byte of an expression.
class ExpressionError : public std::runtime_error {
 public:
  ExpressionError(std::size_t place, const std::string& why) : std::runtime_error(why), at(place) {}

  std::size_t at;
};

/// Both throw ExpressionError.
void check_limit(std::size_t at, const Limit& limit, std::size_t count);
Syntax parse_expression(std::string_view text);

}  // namespace elsewise
