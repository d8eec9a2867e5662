#include "numeric/decimal.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

#include "numeric/read_number.h"

namespace elsewise {
namespace {

/// The size of a finite double, spelt as 1.25e-03.
class Scientific {
 public:
  /// Without a number of places, the shortest spelling.
  template <class... Places>
  explicit Scientific(double value, Places... places) {
    char* const first = text_.data();
    const std::string_view text(
        first,
        std::to_chars(first, first + text_.size(), std::abs(value), std::chars_format::scientific, places...).ptr);
    const std::size_t mark = text.find('e');
    places_ = std::max(0, static_cast<int>(mark) - 2);
    std::from_chars(first + mark + (text[mark + 1] == '+' ? 2 : 1), first + text.size(), exponent_);
  }

  [[nodiscard]] int first_power() const { return exponent_; }
  [[nodiscard]] int last_power() const { return exponent_ - places_; }

  /// The digits that stand for the powers of ten from `from` down to `to`, as a whole number.
  [[nodiscard]] std::int64_t digits(int from, int to) const {
    std::int64_t whole = 0;
    for (int power = from; power >= to; --power) {
      const int place = exponent_ - power;
      whole = 10 * whole + (place < 0 || place > places_ ? 0 : text_.at(place == 0 ? 0 : place + 1) - '0');
    }
    return whole;
  }

 private:
  std::array<char, 48> text_{};
  int places_ = 0;
  int exponent_ = 0;
};

}  // namespace

DoubleDouble as_written(double value) {
  if (is_exact(value) || std::isnan(value)) return {value};
  // The rest is the shortest decimal, which has at most 17 digits, less the double's first 33. These are subtracted in
  // two parts, of 17 and of 16, so that each fits in 64 bits.
  const Scientific decimal(value);
  const Scientific binary(value, 32);
  const int first = binary.first_power();
  const std::int64_t ahead = decimal.digits(first + 1, first - 16) - binary.digits(first, first - 16);
  const std::int64_t rest = ahead * 10'000'000'000'000'000 - binary.digits(first - 17, first - 32);
  const double low = read_number<double>(std::to_string(rest) + 'e' + std::to_string(first - 32)).value_or(0);
  return {value, value < 0 ? -low : low};
}

int decimal_places(double value) {
  return value == std::floor(value) || std::isnan(value) ? 0 : -Scientific(value).last_power();
}

bool resolves(double size, int places) { return 4 * kDoubleSpacing * size < std::pow(10.0, -places); }

double round_to_places(double value, int places) {
  if (places < 0) return value;
  std::array<char, 64> text{};
  const auto written = std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed, places);
  if (written.ec == std::errc{}) value = read_number<double>({text.data(), written.ptr}).value_or(value);
  return value + 0.0;
}

}  // namespace elsewise
