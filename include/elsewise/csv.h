// Tables as people save them. docs/reference/tables.md says what is understood.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "elsewise/table.h"

namespace elsewise {

/// Whether 14.9% is the number 14.9 or the fraction 0.149.
enum class Percent { number, fraction };

struct CsvFormat {
  /// These two are worked out from the file unless they are given.
  std::optional<char> separator;
  std::optional<char> decimal;
  /// A name that iconv knows. It is never guessed.
  std::string encoding = "UTF-8";
  /// Names that the header is likely to have, such as a model's inputs. They show where it is.
  std::vector<std::string> expected;
  /// The names for a table that has no header.
  std::vector<std::string> columns{};
  /// More spellings of a missing cell, such as ? or -999.
  std::vector<std::string> missing{};
  /// Without it, a percentage is no number.
  std::optional<Percent> percent{};
};

/// Throws InputError.
Table read_csv(const std::filesystem::path& path, const CsvFormat& format = {});

struct CsvStream {
  std::vector<std::string> columns;
  std::size_t rows = 0;
  Batches batches;  ///< Gives at least one table, even if there are no rows.
};

/// Checks the whole file, and then reads it again a few rows at a time. Throws InputError.
CsvStream stream_csv(const std::filesystem::path& path, const CsvFormat& format = {});

}  // namespace elsewise
