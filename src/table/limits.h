// The largest input that is read. Each is far above real use, and is checked before the memory is allocated.
// docs/reference/tables.md and docs/internals/reading-models.md list them.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <string_view>

#include "elsewise/error.h"

namespace elsewise {

struct Limit {
  std::size_t most;
  std::string_view what;

  /// Throws InputError.
  void check(std::size_t count) const {
    if (count > most) throw InputError(fmt::format("past the limit of {} {}", most, what));
  }
};

/// Throws the error again, with the `place` before its message.
[[noreturn]] void rethrow_at(std::string_view place, const InputError& error);

/// Runs `work`, and puts the `place` before the message of an InputError from it.
template <class Work>
auto at_place(std::string_view place, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    rethrow_at(place, error);
  }
}

namespace limits {

inline constexpr Limit kTableBytes{std::size_t{16} << 30U, "bytes in a table"};
inline constexpr Limit kModelBytes{std::size_t{1} << 30U, "bytes in a model's file"};
inline constexpr Limit kAnswerBytes{std::size_t{1} << 30U, "bytes in a JSON file of answers"};
inline constexpr Limit kRulesBytes{std::size_t{4} << 20U, "bytes of rules"};
inline constexpr Limit kTemplateBytes{std::size_t{4} << 20U, "bytes in a letter's template"};
inline constexpr Limit kTemplateTags{2'000, "tags in a letter's template"};
/// A list within a list multiplies these.
inline constexpr Limit kLetterTags{500'000, "tags filled in one letter; look for a list within another"};
inline constexpr Limit kLetterBytes{std::size_t{16} << 20U, "bytes in one letter"};
inline constexpr Limit kPipeBytes{std::size_t{128} << 20U, "bytes from a pipe; save it as a file"};
inline constexpr Limit kRecordBytes{std::size_t{4} << 20U, "bytes in a row; a quote may be left open"};
inline constexpr Limit kColumns{10'000, "columns"};
inline constexpr Limit kLevels{10'000, "levels in a column"};
inline constexpr Limit kClasses{1'000, "classes"};
inline constexpr Limit kNesting{64, "levels of nesting"};
/// The TOML parser recurses once for each part of a dotted key.
inline constexpr Limit kPointsInLine{5'000, "points in a line of rules; break the line"};
/// A message's path holds the keys above it, once for each entry.
inline constexpr Limit kKeyBytes{1'000, "bytes in a key"};
inline constexpr Limit kSpecialCodes{100, "special codes of a number"};
inline constexpr Limit kGroups{5'000, "one-hot groups"};
inline constexpr Limit kExpressionBytes{10'000, "bytes in an expression"};
inline constexpr Limit kBrackets{32, "brackets within one another"};
/// In a + b + c, the first sum lies within the second.
inline constexpr Limit kExpressionDepth{500, "operations within one another"};
inline constexpr Limit kExpressionTerms{50'000, "terms in an expression, with those of the derived names in it"};
/// A derived name is written out wherever it stands, so a few lines could stand for any amount of work.
inline constexpr Limit kWrittenOutBytes{std::size_t{1} << 20U, "bytes of formulas that all derived names stand for"};
/// A test of a category holds a value for each of its levels.
inline constexpr Limit kTestedLevels{std::size_t{1} << 24U, "levels in all the expressions' tests of categories"};
inline constexpr Limit kTogetherSets{1'000, "sets"};
inline constexpr Limit kCombinations{10'000, "combinations in the data"};
inline constexpr Limit kCombinationCells{1'000'000, "cells in the combinations of all sets"};
inline constexpr Limit kTensorRank{32, "dimensions in a tensor"};
inline constexpr Limit kTensorElements{std::size_t{1} << 24U, "elements in a tensor"};
inline constexpr Limit kGraphNodes{100'000, "nodes in a graph"};
inline constexpr Limit kGraphWeights{std::size_t{1} << 25U, "weights in a graph"};
/// A term is one value's dependence on one input or unit. A dense layer has one for each weight.
inline constexpr Limit kTensorTerms{std::size_t{1} << 23U, "terms in a computed tensor"};
inline constexpr Limit kGraphTerms{std::size_t{1} << 25U, "terms in a graph's computed tensors"};
/// Methods recurse once for each level.
inline constexpr Limit kTreeDepth{1'000, "levels in a tree"};
inline constexpr Limit kTreeValues{std::size_t{1} << 26U, "tree nodes times classes"};
inline constexpr Limit kUnfoldedNodes{std::size_t{1} << 22U, "tree nodes added to test bins that are not in order"};
inline constexpr Limit kCombinationNodes{std::size_t{1} << 23U, "tree nodes added to test combinations of categories"};
inline constexpr Limit kTableKeys{std::size_t{1} << 28U, "combinations of levels in all of CatBoost's tables"};
inline constexpr Limit kCombinedFeatures{16, "features in a combination"};
inline constexpr Limit kLevelTests{std::size_t{1} << 30U, "levels in all the trees' tests of categories"};
inline constexpr Limit kFileEntries{std::size_t{1} << 25U, "entries in a model file's lists; give them in base 64"};
inline constexpr Limit kParts{1'000, "parts in a model"};
inline constexpr Limit kPartInputs{100'000, "inputs of a part"};
inline constexpr Limit kSteps{100, "steps in a row"};
inline constexpr Limit kHeadUnits{1'000, "units in a head"};
inline constexpr Limit kHeadScores{5'000, "scores of all the parts"};

}  // namespace limits
}  // namespace elsewise
