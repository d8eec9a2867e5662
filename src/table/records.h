#pragma once

#include <csv.h>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace elsewise {

struct Record {
  std::vector<std::string> cells;
  std::size_t line = 0;  ///< Where it begins, from 1.
  bool starts_quoted = false;
};

/// Splits text into records with libcsv, which gets a line at a time so that each record knows its place.
class RecordReader {
 public:
  /// `read` appends more text, or returns false. Lines before `first_line` are skipped. Unless it `is_strict`, a
  /// misplaced quote is taken as text.
  RecordReader(std::function<bool(std::string&)> read, std::string source, char separator, std::size_t first_line,
               bool is_strict);
  RecordReader(const RecordReader&) = delete;
  RecordReader& operator=(const RecordReader&) = delete;
  ~RecordReader() { csv_free(&parser_); }

  /// The next record that is not blank, which lives until the next call; null at the end. Throws InputError.
  Record* next();

 private:
  /// With its line end; empty at the end of the text.
  std::string_view next_line();
  bool read_record();
  [[nodiscard]] bool opens_a_quote(std::string_view line) const;
  [[noreturn]] void refuse_quote() const;
  void check_length(std::size_t bytes) const;

  std::function<bool(std::string&)> read_;
  std::string source_;
  char separator_;
  bool is_strict_;
  csv_parser parser_{};
  std::string text_;
  std::size_t start_ = 0;  ///< Of the next line in `text_`.
  std::size_t lines_ = 0;
  Record record_;
  bool is_complete_ = false;
};

}  // namespace elsewise
