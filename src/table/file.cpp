#include "table/file.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <string_view>
#include <system_error>

#include "elsewise/error.h"

namespace elsewise {

std::string read_bytes(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::array<char, 1U << 16U> chunk{};
  while (file.read(chunk.data(), chunk.size()).gcount() > 0) {
    bytes.append(chunk.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (!file.eof()) {
    throw InputError(fmt::format("{}: cannot be read: {}", path.string(), std::generic_category().message(errno)));
  }
  return bytes;
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

std::string read_text(const std::filesystem::path& path) {
  std::string text = read_bytes(path);
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  const auto size = std::ssize(text);
  for (utf8proc_ssize_t at = 0; at < size;) {
    utf8proc_int32_t character = 0;
    const auto length = utf8proc_iterate(bytes + at, size - at, &character);
    if (length < 0 || character == 0) {
      throw InputError(fmt::format("{}, line {}: byte 0x{:02X} is not UTF-8 text; save the file as UTF-8",
                                   path.string(), 1 + std::count(bytes, bytes + at, '\n'), bytes[at]));
    }
    at += length;
  }
  return text;
}

}  // namespace elsewise
