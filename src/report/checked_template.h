// A Mustache template in which a misspelt name is an error. Plain Mustache would leave a gap in every letter.
#pragma once

#include <kainjow/mustache.hpp>

#include <string>

namespace elsewise {

class CheckedTemplate {
 public:
  /// `example` has every name that the template may use, and an item in each list. Throws InputError, with the line.
  CheckedTemplate(const std::string& text, const std::string& source, const kainjow::mustache::data& example);

  /// Nothing is escaped here, so the values must be safe as they are, whichever tag shows them. Throws InputError
  /// for a letter past the limits.
  [[nodiscard]] std::string filled(const kainjow::mustache::data& values) const;

 private:
  std::string source_;
  kainjow::mustache::component<std::string> root_;
  kainjow::mustache::mustache parsed_;
};

}  // namespace elsewise
