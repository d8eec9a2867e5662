#include "suggest/attributes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "suggest/finders.h"

namespace elsewise::suggest {
namespace {

/// Each list has words with spaces between them.
struct Signs {
  std::string_view kind;
  bool is_protected;
  std::string_view names;
  std::string_view levels{};
  std::size_t least_levels = 2;  ///< Of those words, that the levels must have.
  std::string_view unless{};     ///< Words of a name that rule this kind out.
};

constexpr std::array<Signs, 12> kSigns{{
    {"sex", true, "sex gender male female", "male female man woman men women"},
    {"age", true, "age dob birth birthdate birthday birthyear", "", 2,
     "account acct loan credit line trade file vehicle car house home building property company business place "
     "country"},
    // Two would take colours for races.
    {"race or ethnicity", true, "race ethnicity ethnic hispanic",
     "white black asian hispanic latino caucasian african indian", 3},
    {"marital status", true, "marital married marriage", "married unmarried divorced widowed separated husband wife"},
    {"national origin", true, "nationality citizenship citizen native foreign immigrant birthplace birth"},
    {"religion", true, "religion religious", "christian muslim jewish hindu buddhist catholic protestant sikh"},
    {"disability", true, "disability disabled handicap"},
    {"pregnancy", true, "pregnant pregnancy pregnancies"},
    {"sexual orientation", true, "sexual sexuality", "heterosexual homosexual bisexual gay lesbian"},
    {"a person's family", false, "dependents dependants children kids"},
    {"an age", false, "age"},
    {"a record of the past", false, "ever history previous prior"},
}};

/// In lower case. "NumTrades60Ever" has num, trades and ever.
void add_words(std::string_view text, std::set<std::string>& words) {
  std::string word;
  bool follows_lower = false;
  for (const char byte : text) {
    const auto letter = static_cast<unsigned char>(byte);
    const bool is_letter = std::isalpha(letter) != 0 || letter >= 0x80;
    if (!is_letter || (follows_lower && std::isupper(letter) != 0)) words.insert(std::exchange(word, ""));
    if (is_letter) word += static_cast<char>(std::tolower(letter));
    follows_lower = std::islower(letter) != 0;
  }
  words.insert(word);
  words.erase("");
}

std::size_t count_listed(const std::set<std::string>& words, std::string_view list) {
  std::set<std::string> listed;
  add_words(list, listed);
  return std::ranges::count_if(listed, [&](const std::string& word) { return words.contains(word); });
}

}  // namespace

std::optional<Attribute> likely_attribute(std::string_view name, std::span<const std::string> levels) {
  std::set<std::string> in_name;
  std::set<std::string> in_levels;
  add_words(name, in_name);
  for (const std::string& level : levels) add_words(level, in_levels);
  for (const Signs& signs : kSigns) {
    if (count_listed(in_name, signs.names) > 0 && count_listed(in_name, signs.unless) == 0)
      return Attribute{signs.kind, signs.is_protected, false};
  }
  for (const Signs& signs : kSigns) {
    if (count_listed(in_levels, signs.levels) >= signs.least_levels) return Attribute{signs.kind, true, true};
  }
  if (levels.size() == 2 && in_levels == std::set<std::string>{"f", "m"}) return Attribute{"sex", true, true};
  return std::nullopt;
}

void find_fixed_attributes(Survey& survey) {
  for (Column& column : survey.columns) {
    const auto attribute = likely_attribute(column.name, column.levels);
    if (!attribute || column.is_derived) continue;
    column.is_frozen = true;
    survey.found.rules.frozen.push_back(column.name);
    survey.found.evidence["frozen"].push_back(
        fmt::format("By its {}, \"{}\" is {}, which is likely {}.", attribute->is_by_levels ? "levels" : "name",
                    column.name, attribute->kind, attribute->is_protected ? "protected" : "beyond a person's reach"));
  }
}

}  // namespace elsewise::suggest
