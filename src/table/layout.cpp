#include "table/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include "elsewise/error.h"
#include "table/cell.h"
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

Layout layout_at(std::span<const Record> records, std::size_t header, char separator) {
  const auto rows = records.subspan(header + 1);
  Layout layout{separator, records[header].line, records[header].cells, usual_width(rows)};
  const auto is_used = [&](std::size_t column) {
    return std::ranges::any_of(
        rows, [&](const Record& row) { return column < row.cells.size() && is_filled(row.cells[column]); });
  };
  auto& columns = layout.columns;
  if (has_row_numbers(rows, columns.size(), separator)) {
    layout.is_ambiguous = !is_used(columns.size());
    columns.insert(columns.begin(), "");
  }
  while (!is_filled(columns.back()) && !is_used(columns.size() - 1)) columns.pop_back();
  // Cells past the header's are padding only if no row has anything there.
  for (std::size_t column = columns.size(); column < layout.padded_width; ++column) {
    if (is_used(column)) layout.padded_width = 0;
  }
  return layout;
}

}  // namespace

Layout find_layout(std::string_view head, const std::string& source, const CsvFormat& format) {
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
  std::tuple<std::size_t, bool, std::ptrdiff_t, std::size_t> best_rank;
  for (const char separator : format.separator ? std::string(1, *format.separator) : std::string(",;\t|")) {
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
    if (!best || rank > best_rank) std::tie(best, best_rank) = std::pair(std::move(layout), rank);
  }
  if (!best) throw InputError(fmt::format("{}: the file is empty; it needs a header line", source));
  if (best->is_ambiguous) {
    throw InputError(
        fmt::format("{}, line {}: the header has one cell less than the rows, which may start with R's row numbers "
                    "or end with a stray separator; add a separator at the header's start, or at its end",
                    source, best->header_line));
  }
  return *best;
}

}  // namespace elsewise
