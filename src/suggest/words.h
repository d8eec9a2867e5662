#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace elsewise::suggest {

using Words = std::vector<std::string>;

/// Split at digits, at punctuation and where the case changes, in lower case and without accents. "ÂgeDuClient2" has
/// age, du and client.
Words words_in(std::string_view text);

/// Patterns with spaces between them. A pattern is a whole word, but a `*` at either end stands for any letters, as in
/// a German compound. Words that are joined by `+` must all be there.
class Vocabulary {
 public:
  Vocabulary() = default;
  explicit Vocabulary(std::string_view patterns);

  /// The patterns that some words match.
  [[nodiscard]] std::size_t count_in(const Words& words) const;
  [[nodiscard]] bool is_in(const Words& words) const { return count_in(words) > 0; }

 private:
  struct Part {
    std::string letters;
    bool has_open_start;
    bool has_open_end;

    [[nodiscard]] bool matches(std::string_view word) const;
  };

  std::vector<std::vector<Part>> patterns_;
};

}  // namespace elsewise::suggest
