#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "arguments.h"
#include "elsewise/letters.h"

namespace elsewise::cli {

/// Throws InputError unless `folder` is empty or can be made. Called before the work starts.
void check_letter_folder(const std::filesystem::path& folder);

/// Writes a file for each row into the folder of --letters, and never over one that is there.
class LetterFolder {
 public:
  /// For so many rows in all. Throws InputError.
  LetterFolder(const Arguments& arguments, const Description& description, const CsvStream& rows);

  /// For the next rows.
  void write(const Table& rows, std::span<const Explanation> results, std::span<const Levers> levers);

 private:
  LetterFolder(const LetterTemplate& wording, const Arguments& arguments, const Description& description,
               const CsvStream& rows);

  Letters letters_;
  std::filesystem::path folder_;
  std::string extension_;
  std::size_t digits_;
  std::size_t written_ = 0;
};

}  // namespace elsewise::cli
