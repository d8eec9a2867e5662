#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "elsewise/error.h"
#include "elsewise/table.h"
#include "table/cell.h"
#include "table/digest.h"
#include "table/file.h"

namespace elsewise {
namespace {

/// Whichever of comma, semicolon and tab is most frequent in the header, outside quotes.
char separator_of(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \r\n")));
  std::string unquoted;
  bool quoted = false;
  for (const char c : text) {
    if (!quoted && (c == '\n' || c == '\r')) break;
    if (c == '"') quoted = !quoted;
    if (!quoted) unquoted += c;
  }
  const std::string_view separators = ",;\t";
  return *std::ranges::max_element(separators, {}, [&](char c) { return std::ranges::count(unquoted, c); });
}

/// Where semicolons separate, the decimal mark is often a comma, and 1.234 then means 1234.
void refuse_ambiguous_points(const Table& table) {
  std::string first;
  for (std::size_t row = 0; row < table.size(); ++row) {
    for (std::size_t column = 0; column < table.columns().size(); ++column) {
      const std::string_view cell = trim(table.cell(row, column));
      const std::size_t point = cell.find('.');
      const auto value = point == std::string_view::npos ? std::nullopt : parse_number(cell);
      if (!value) continue;
      if (cell.size() - point != 4 || std::abs(*value) < 1 || std::abs(*value) >= 1000) return;
      if (first.empty())
        first = fmt::format(R"({}, column "{}": "{}")", place(table, row), table.columns()[column], cell);
    }
  }
  if (first.empty()) return;
  throw InputError(first +
                   " may hold a decimal point or a thousands separator; remove thousands separators, or save "
                   "the file with commas between the cells");
}

/// Feeds libcsv a line at a time, so that every record knows where it began.
class CsvReader {
 public:
  CsvReader(std::string source, char separator) : source_(std::move(source)) {
    csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&parser_, static_cast<unsigned char>(separator));
  }
  CsvReader(const CsvReader&) = delete;
  CsvReader& operator=(const CsvReader&) = delete;
  ~CsvReader() { csv_free(&parser_); }

  Table read(std::string_view text) {
    for (std::size_t line = 1; !text.empty(); ++line) {
      std::size_t length = std::min(text.size() - 1, text.find_first_of("\r\n")) + 1;
      if (text.substr(length - 1, 2) == "\r\n") ++length;
      if (first_line_ == 0 && !trim(text.substr(0, length)).empty()) first_line_ = line;
      if (csv_parse(&parser_, text.data(), length, on_cell, on_record, this) != length) refuse_quote();
      text.remove_prefix(length);
    }
    if (csv_fini(&parser_, on_cell, on_record, this) != 0) refuse_quote();
    if (!table_) throw InputError(fmt::format("{}: the file is empty; it needs a header line", source_));
    return std::move(*table_);
  }

 private:
  static void on_cell(void* text, std::size_t size, void* self) {
    static_cast<CsvReader*>(self)->cells_.emplace_back(std::string_view(static_cast<const char*>(text), size));
  }

  static void on_record(int /*terminator*/, void* self) { static_cast<CsvReader*>(self)->end_record(); }

  void end_record() {
    const bool blank = std::ranges::all_of(cells_, [](const auto& cell) { return trim(cell).empty(); });
    if (!blank && table_) table_->add_row(cells_, first_line_);
    if (!blank && !table_) table_.emplace(cells_, source_);
    cells_.clear();
    first_line_ = 0;
  }

  [[noreturn]] void refuse_quote() const {
    throw InputError(
        fmt::format("{}, line {}, column {}: a quote is misplaced or never closed; put the whole cell in quotes, and "
                    "double any quote inside it",
                    source_, first_line_, cells_.size() + 1));
  }

  csv_parser parser_{};
  std::string source_;
  std::optional<Table> table_;
  std::vector<std::string> cells_;
  std::size_t first_line_ = 0;
};

}  // namespace

Table read_csv(const std::filesystem::path& path) {
  const std::string bytes = read_text(path);
  const std::string_view text = without_byte_order_mark(bytes);
  const char separator = separator_of(text);
  Table table = CsvReader(path.string(), separator).read(text);
  if (separator == ';') refuse_ambiguous_points(table);
  table.sha256_ = Digest().add(bytes).hex();
  return table;
}

}  // namespace elsewise
