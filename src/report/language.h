// Our own words in a letter. Each language is a file, such as pages/en.toml.
#pragma once

#include <fmt/format.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace elsewise {

class Language {
 public:
  /// Throws InputError for a code that has no file.
  explicit Language(const std::string& code);

  /// A phrase with its {names} filled in, each by a fmt::arg. Braces within those are text.
  /// In fmt 12.2 an argument loses its name if it is const, or if `fmt::format` gets it as an lvalue.
  template <class... Parts>
  [[nodiscard]] std::string say(const std::string& key, Parts... parts) const {
    return fmt::vformat(phrases_.at(key), fmt::make_format_args(parts...));
  }
  /// A day such as 2027-01-31, or else today. Throws InputError.
  [[nodiscard]] std::string date(const std::optional<std::string>& day) const;
  /// Whether it is written as in $5.
  [[nodiscard]] bool goes_before(const std::string& unit) const;
  /// The headings and whole sentences, by name.
  [[nodiscard]] const std::map<std::string, std::string>& words() const { return words_; }

 private:
  std::map<std::string, std::string> phrases_;
  std::map<std::string, std::vector<std::string>> lists_;
  std::map<std::string, std::string> words_;
};

}  // namespace elsewise
