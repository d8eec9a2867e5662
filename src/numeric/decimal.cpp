#include "numeric/decimal.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>

namespace elsewise {

long double as_written(double value) {
  long double written = value;
  if (is_exact(value)) return written;
  std::array<char, 32> text{};
  std::from_chars(text.begin(), std::to_chars(text.begin(), text.end(), value).ptr, written);
  return written;
}

int decimal_places(double value) {
  if (value == std::floor(value)) return 0;
  std::array<char, 32> buffer{};
  const std::string_view text(
      buffer.begin(), std::to_chars(buffer.begin(), buffer.end(), std::abs(value), std::chars_format::scientific).ptr);
  const std::size_t mark = text.find('e');
  int exponent = 0;
  std::from_chars(text.data() + mark + (text[mark + 1] == '+' ? 2 : 1), text.data() + text.size(), exponent);
  return std::max(0, static_cast<int>(mark) - 2) - exponent;
}

bool resolves(double size, int places) { return 4 * kDoubleSpacing * size < std::pow(10.0, -places); }

double round_to_places(double value, int places) {
  if (places < 0) return value;
  std::array<char, 64> text{};
  const auto written = std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed, places);
  if (written.ec == std::errc{}) std::from_chars(text.begin(), written.ptr, value);
  return value + 0.0;
}

}  // namespace elsewise
