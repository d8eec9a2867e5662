#include "report/terminal.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>

namespace elsewise {
namespace {

/// Calls visit(character, its bytes) for each character; a byte that is not UTF-8 is the character -1.
template <class Visit>
void for_each_character(std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    utf8proc_int32_t character = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &character);
    const std::size_t size = length < 0 ? 1 : static_cast<std::size_t>(length);
    visit(character, text.substr(0, size));
    text.remove_prefix(size);
  }
}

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
