#include "table/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include "elsewise/error.h"
#include "table/cell.h"
#include "table/message.h"
#include "table/names.h"
#include "table/number_reader.h"
#include "table/records.h"

namespace elsewise {
namespace {

/// The header is among so many records that are not blank.
constexpr std::size_t kHeadRecords = 100;

/// A name's letters and digits, which an exporter's renaming keeps.
std::string bare(std::string_view name) {
  std::string key = folded(name);
  std::erase_if(key, [](unsigned char byte) { return byte < 0x80 && std::isalnum(byte) == 0; });
  return key;
}

std::vector<Record> head_records(std::string_view head, const std::string& source, char separator) {
  const auto read = [&](std::string& text) {
    text += head;
    return !std::exchange(head, {}).empty();
  };
  RecordReader reader(read, source, separator, 1, false);
  std::vector<Record> records;
  for (Record* record = nullptr; records.size() < kHeadRecords && (record = reader.next()) != nullptr;)
    records.push_back(*record);
  return records;
}

bool is_filled(const std::string& cell) { return !trim(cell).empty(); }

/// The most frequent number of cells; of two, the larger.
std::size_t usual_width(std::span<const Record> records) {
  std::map<std::size_t, std::size_t, std::greater<>> counts;
  for (const Record& record : records) ++counts[record.cells.size()];
  return counts.empty() ? 0
                        : std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; })->first;
}

/// The first full line of words above a number, or else the first full line. Titles are narrower, or padded.
std::size_t header_by_shape(std::span<const Record> records) {
  const auto filled = [](const Record& record) { return std::ranges::count_if(record.cells, is_filled); };
  const auto has_number = [](const Record& record) { return std::ranges::any_of(record.cells, looks_like_number); };
  const auto fullest = filled(*std::ranges::max_element(records, {}, filled));
  // An index column has no name.
  const auto is_full = [&](const Record& record) { return filled(record) >= std::max(fullest - 1, fullest / 2 + 1); };
  const auto is_name = [](const std::string& cell) {
    return !is_filled(cell) || (!looks_like_number(cell) && !is_missing_level(cell));
  };
  auto header = std::ranges::adjacent_find(records, [&](const Record& record, const Record& next) {
    return is_full(record) && std::ranges::all_of(record.cells, is_name) && has_number(next);
  });
  if (header == records.end()) header = std::ranges::find_if(records, is_full);
  return static_cast<std::size_t>(header - records.begin());
}

/// R's write.table gives each row a number, and the header no cell for it.
bool has_row_numbers(std::span<const Record> rows, std::size_t columns, char separator) {
  std::size_t ordinal = 0;
  return !rows.empty() && std::ranges::all_of(rows, [&](const Record& row) {
    const bool counts = row.cells.front() == std::to_string(++ordinal) && separator != ',';
    const bool is_quoted_number =
        row.starts_quoted && row.cells.front().find_first_not_of("0123456789") == std::string::npos;
    return row.cells.size() == columns + 1 && (counts || is_quoted_number);
  });
}

bool is_used(std::span<const Record> rows, std::size_t column) {
  return std::ranges::any_of(
      rows, [&](const Record& row) { return column < row.cells.size() && is_filled(row.cells[column]); });
}

/// Cells past the columns are padding only if no row has anything there.
std::size_t padded_width(std::span<const Record> rows, std::size_t columns) {
  const std::size_t width = usual_width(rows);
  for (std::size_t column = columns; column < width; ++column) {
    if (is_used(rows, column)) return 0;
  }
  return width;
}

/// Whether runs of spaces line the cells up under the header, which is the first record.
bool is_aligned(std::span<const Record> records) {
  const auto filled = [](const Record& record) { return std::ranges::count_if(record.cells, is_filled); };
  return std::ranges::all_of(records, [&](const Record& row) { return filled(row) == filled(records.front()); }) &&
         std::ranges::any_of(records,
                             [&](const Record& row) { return row.cells.size() != records.front().cells.size(); });
}

Layout layout_at(std::span<const Record> records, std::size_t header, char separator) {
  const auto rows = records.subspan(header + 1);
  Layout layout{separator, records[header].line, records[header].cells};
  auto& columns = layout.columns;
  if (separator == ' ' && is_aligned(records.subspan(header))) {
    std::erase_if(columns, std::not_fn(is_filled));
    return layout;
  }
  if (has_row_numbers(rows, columns.size(), separator)) {
    layout.is_ambiguous = !is_used(rows, columns.size());
    columns.insert(columns.begin(), "");
  }
  while (!is_filled(columns.back()) && !is_used(rows, columns.size() - 1)) columns.pop_back();
  layout.padded_width = padded_width(rows, columns.size());
  return layout;
}

std::string separators_of(const CsvFormat& format) {
  return format.separator ? std::string(1, *format.separator) : std::string(",;\t|");
}

/// Whether a line has numbers wherever the next one has, other than names that count up, as pandas' 0, 1, 2 do.
bool is_like_a_row(const Record& line, const Record& next) {
  std::vector<double> numbers;
  for (std::size_t c = 0; c < std::min(line.cells.size(), next.cells.size()); ++c) {
    if (looks_like_number(line.cells[c])) {
      numbers.push_back(parse_number(line.cells[c]).value_or(0));
    } else if (looks_like_number(next.cells[c]) && !is_missing_level(line.cells[c])) {
      return false;
    }
  }
  return std::ranges::adjacent_find(numbers, [](double a, double b) { return b != a + 1; }) != numbers.end();
}

/// Whether a line has no number, and mostly the given names.
bool repeats_names(const Record& line, std::span<const std::string> names) {
  std::set<std::size_t> found;
  for (const std::string& cell : line.cells) {
    if (const auto name = find_name(cell, names)) found.insert(*name);
  }
  return 2 * found.size() > line.cells.size() && std::ranges::none_of(line.cells, looks_like_number);
}

/// The separator that gives most rows a cell for each of the format's columns. Nothing if the file has a header after
/// all.
std::optional<Layout> layout_without_header(std::string_view head, const std::string& source, const CsvFormat& format) {
  const std::size_t width = format.columns.size();
  const auto is_title = [&](const Record& line) {
    return width > 1 && line.cells.size() == 1 && !looks_like_number(line.cells.front()) &&
           !is_missing_number(line.cells.front());
  };
  std::optional<Layout> best;
  std::ptrdiff_t most_rows = 0;
  std::size_t widest = 1;
  for (const char separator : separators_of(format)) {
    const std::vector<Record> records = head_records(head, source, separator);
    const std::span<const Record> rows(std::ranges::find_if_not(records, is_title), records.end());
    if (rows.empty()) continue;
    if (repeats_names(rows.front(), format.columns)) return std::nullopt;
    Layout layout{separator, rows.front().line, format.columns, padded_width(rows, width)};
    layout.has_header = false;
    for (std::string& name : layout.columns) name = std::string(trim(name));
    const std::ptrdiff_t fitting = std::ranges::count_if(rows, [&](const Record& row) {
      std::vector<std::string> cells = row.cells;
      layout.remove_padding(cells);
      return cells.size() == width;
    });
    widest = std::max(widest, usual_width(rows));
    if (fitting > most_rows) std::tie(best, most_rows) = std::pair(std::move(layout), fitting);
  }
  if (best) return best;
  if (trim(head).empty()) throw InputError(fmt::format("{}: the file is empty", source));
  throw InputError(fmt::format("{}: --columns names {} columns, but the rows have {}; {}", source, width, widest,
                               widest == 1 ? "name the cells' separator with --separator, such as --separator space"
                                           : "name every column, and those of one file as data=a,b or rows=a,b"));
}

}  // namespace

void Layout::remove_padding(std::vector<std::string>& cells) const {
  const bool has_spaces = separator == ' ';
  if (has_spaces && std::ranges::count_if(cells, is_filled) == std::ssize(columns))
    std::erase_if(cells, std::not_fn(is_filled));
  // Nobody sees a space at the end of a line, so any one line may have it.
  if (!has_spaces && cells.size() != padded_width) return;
  while (cells.size() > columns.size() && !is_filled(cells.back())) cells.pop_back();
}

Layout find_layout(std::string_view head, const std::string& source, const CsvFormat& format) {
  if (!format.columns.empty()) {
    if (auto layout = layout_without_header(head, source, format)) return std::move(*layout);
  }
  std::set<std::string> expected;
  for (const std::string& name : format.expected) expected.insert(bare(name));
  expected.erase("");
  const auto matches = [&](const Record& record) {
    std::set<std::string> found;
    for (const std::string& cell : record.cells) {
      if (expected.contains(bare(cell))) found.insert(bare(cell));
    }
    return found.size();
  };

  // Separators are ranked by the names found, by splitting the header, and by the rows that are as wide as it.
  std::optional<Layout> best;
  bool lacks_header = false;
  std::tuple<std::size_t, bool, std::ptrdiff_t, std::size_t> best_rank;
  for (const char separator : separators_of(format)) {
    const std::vector<Record> records = head_records(head, source, separator);
    if (records.empty()) continue;
    const auto named = std::ranges::max_element(records, {}, matches);
    const std::size_t names = matches(*named);
    const std::size_t header = names > 0 ? static_cast<std::size_t>(named - records.begin()) : header_by_shape(records);
    Layout layout = layout_at(records, header, separator);
    const std::size_t width = layout.columns.size();
    const auto fits = [&](const Record& record) {
      return record.cells.size() == width || record.cells.size() == layout.padded_width;
    };
    const std::tuple rank{names, width > 1, std::ranges::count_if(std::span(records).subspan(header + 1), fits), width};
    if (best && rank <= best_rank) continue;
    std::tie(best, best_rank) = std::pair(std::move(layout), rank);
    lacks_header =
        expected.empty() && header + 1 < records.size() && is_like_a_row(records[header], records[header + 1]);
  }
  if (!best) throw InputError(fmt::format("{}: the file is empty; it needs a header line", source));
  if (lacks_header) {
    throw OptionError(
        "{}, line {}: this looks like a row, not a header; name the columns with --columns, "
        "or with `features=...` if these are their names",
        source, best->first_line);
  }
  if (best->is_ambiguous) {
    throw InputError(
        fmt::format("{}, line {}: the header has one cell less than the rows, which may start with R's row numbers "
                    "or end with a stray separator; add a separator at the header's start, or at its end",
                    source, best->first_line));
  }
  return *best;
}

}  // namespace elsewise
