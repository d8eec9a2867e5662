#include "table/records.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "table/cell.h"
#include "table/limits.h"

namespace elsewise {

RecordReader::RecordReader(std::function<bool(std::string&)> read, std::string source, char separator,
                           std::size_t first_line, bool is_strict)
    : read_(std::move(read)), source_(std::move(source)), separator_(separator), is_strict_(is_strict) {
  csv_init(&parser_, 0);
  csv_set_delim(&parser_, static_cast<unsigned char>(separator));
  while (lines_ + 1 < first_line && !next_line().empty()) {
  }
}

Record* RecordReader::next() {
  while (read_record()) {
    if (std::ranges::any_of(record_.cells, [](const std::string& cell) { return !trim(cell).empty(); }))
      return &record_;
  }
  return nullptr;
}

std::string_view RecordReader::next_line() {
  std::size_t length = 0;
  for (bool has_more = true;;) {
    const auto is_end = [](char c) { return c == '\n' || c == '\r'; };
    const auto begin = text_.begin() + static_cast<std::ptrdiff_t>(start_);
    length = static_cast<std::size_t>(std::find_if(begin + static_cast<std::ptrdiff_t>(length), text_.end(), is_end) -
                                      begin);
    // One more byte is needed, to tell CR from CR LF.
    if (start_ + length + 1 < text_.size() || !has_more) break;
    check_length(length);
    text_.erase(0, std::exchange(start_, 0));
    has_more = read_(text_);
  }
  const std::string_view rest = std::string_view(text_).substr(start_);
  const std::string_view line = rest.substr(0, length + (rest.substr(length, 2) == "\r\n" ? 2 : 1));
  start_ += line.size();
  ++lines_;
  return line;
}

bool RecordReader::opens_a_quote(std::string_view line) const {
  for (std::size_t at = line.find('"'); at != std::string_view::npos; at = line.find('"', at + 1)) {
    std::size_t start = at;
    while (start > 0 && line[start - 1] != separator_ && (line[start - 1] == ' ' || line[start - 1] == '\t')) --start;
    if (start == 0 || line[start - 1] == separator_) return true;
  }
  return false;
}

bool RecordReader::read_record() {
  const auto on_cell = [](void* text, std::size_t size, void* self) {
    auto& cells = static_cast<RecordReader*>(self)->record_.cells;
    if (cells.size() <= limits::kColumns.most)
      cells.emplace_back(std::string_view(static_cast<const char*>(text), size));
  };
  const auto on_record = [](int /*terminator*/, void* self) { static_cast<RecordReader*>(self)->is_complete_ = true; };
  record_.cells.clear();
  is_complete_ = false;
  for (std::size_t bytes = 0; !is_complete_;) {
    const std::string_view line = next_line();
    if (line.empty()) {
      if (csv_fini(&parser_, on_cell, on_record, this) != 0) refuse_quote();
      return is_complete_;
    }
    if (bytes == 0) {
      if (trim(line).empty()) continue;
      record_.line = lines_;
      record_.starts_quoted = line.starts_with('"');
      // Where no cell is quoted, a quote is plain text, as in 5" disk.
      csv_set_opts(&parser_, is_strict_ && opens_a_quote(line) ? CSV_STRICT | CSV_STRICT_FINI : 0);
    }
    check_length(bytes += line.size());
    if (csv_parse(&parser_, line.data(), line.size(), on_cell, on_record, this) != line.size()) refuse_quote();
  }
  return true;
}

void RecordReader::check_length(std::size_t bytes) const {
  if (bytes <= limits::kRecordBytes.most) return;
  at_place(fmt::format("{}, after line {}", source_, record_.line), [&] { limits::kRecordBytes.check(bytes); });
}

void RecordReader::refuse_quote() const {
  throw InputError(
      fmt::format("{}, line {}, column {}: a quote is misplaced or never closed; put the whole cell in quotes, and "
                  "double any quote inside it",
                  source_, record_.line, record_.cells.size() + 1));
}

}  // namespace elsewise
