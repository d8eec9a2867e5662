#pragma once

#include <stdexcept>

namespace elsewise {

/// How a message or a note names an option: as `--lof-max off`, or as Python's `lof_max="off"`.
enum class Spelling { flags, keywords };

/// A file, table, rule or option that cannot be used. The message says where, and what is wrong.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A stop was requested through Options::interrupt.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

}  // namespace elsewise
