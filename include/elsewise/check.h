#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "elsewise/answer.h"
#include "elsewise/csv.h"
#include "elsewise/description.h"
#include "elsewise/options.h"
#include "elsewise/rules.h"
#include "elsewise/table.h"

namespace elsewise {

/// Answers as they were saved or edited. Nothing here is trusted until Explainer::check has passed it.
struct SavedAnswers {
  struct Claim {
    std::optional<std::size_t> row;  ///< Without it, the answers stand in the order of the rows, one for each.
    int option = 1;
    bool is_empty = false;  ///< The file says that the row has no answer.
    std::string target;
    std::optional<double> distance;
    std::vector<Change> changes;  ///< All of them if `lists_changes`, and otherwise just names with ranges.
    bool lists_changes = false;
  };

  Table cells{{}};
  std::vector<Claim> claims;  ///< One for each row of `cells`.

  // What JSON keeps of its run.
  Options options;
  Rules rules;
  std::vector<std::string> features;
  std::optional<Hashes> sha256;
};

/// From a table with the columns of the answers' CSV. Throws InputError.
SavedAnswers saved_answers(const Table& table);
/// From a .csv or .json file. Throws InputError.
SavedAnswers read_answers(const std::filesystem::path& path, CsvFormat format = {});

struct Check {
  struct Verdict {
    std::size_t row = 0;
    int option = 1;
    bool passed = false;
    std::string note;  ///< Why it failed, or else what has changed since it was saved.
  };

  std::vector<Verdict> verdicts;
  std::size_t without_answer = 0;
  std::vector<std::string> changed;  ///< Of "model", "data" and "rules", those whose hash is not the saved one.
};

}  // namespace elsewise
