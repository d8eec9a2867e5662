#include "report/terminal.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>

#include "table/names.h"

namespace elsewise {
namespace {

bool is_control(int character) {
  const bool reorders = (character >= 0x2028 && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
  return character < 0 || reorders || utf8proc_category(character) == UTF8PROC_CATEGORY_CC;
}

std::size_t width(std::string_view text) {
  std::size_t sum = 0;
  for_each_character(text, [&](int character, std::string_view /*bytes*/) { sum += utf8proc_charwidth(character); });
  return sum;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for_each_character(text, [&](int character, std::string_view bytes) {
    if (!is_control(character)) {
      shown += bytes;
    } else {
      for (const char byte : bytes) shown += fmt::format("\\x{:02X}", static_cast<unsigned char>(byte));
    }
  });
  return shown;
}

void write_aligned(std::ostream& out, std::string_view indent, const std::vector<std::vector<std::string>>& lines) {
  std::vector<std::size_t> widths;
  for (const auto& cells : lines) {
    widths.resize(std::max(widths.size(), cells.size()));
    for (std::size_t i = 0; i < cells.size(); ++i) widths[i] = std::max(widths[i], width(printable(cells[i])));
  }
  for (const auto& cells : lines) {
    std::string line(indent);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string shown = printable(cells[i]);
      line += shown + std::string(widths[i] - width(shown) + 2, ' ');
    }
    out << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
}

}  // namespace elsewise
