#include "model/formats/file/base64.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "elsewise/error.h"

namespace elsewise::model_file {
namespace {

constexpr std::string_view kAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr std::uint8_t kNoDigit = 64;

constexpr std::array<std::uint8_t, 256> kDigits = [] {
  std::array<std::uint8_t, 256> digits{};
  digits.fill(kNoDigit);
  for (std::uint8_t digit = 0; digit < kNoDigit; ++digit) digits[static_cast<unsigned char>(kAlphabet[digit])] = digit;
  return digits;
}();

}  // namespace

std::string to_base64(std::string_view bytes) {
  std::string text;
  text.reserve((bytes.size() + 2) / 3 * 4);
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - at);
    std::uint32_t bits = 0;
    for (std::size_t k = 0; k < 3; ++k)
      bits = bits << 8U | (k < count ? static_cast<unsigned char>(bytes[at + k]) : 0U);
    for (std::size_t k = 0; k < 4; ++k) text.push_back(k <= count ? kAlphabet[bits >> (18 - 6 * k) & 63U] : '=');
  }
  return text;
}

std::string from_base64(std::string_view text) {
  if (text.size() % 4 != 0) throw InputError("is not base 64: its length is no multiple of 4");
  for (int padding = 0; padding < 2 && text.ends_with('='); ++padding) text.remove_suffix(1);
  std::string bytes((text.size() + 3) / 4 * 3, '\0');
  char* out = bytes.data();
  unsigned all_digits = 0;
  const auto decode = [&](const char* four) {
    std::uint32_t bits = 0;
    for (int k = 0; k < 4; ++k) {
      const std::uint8_t digit = kDigits[static_cast<unsigned char>(four[k])];
      all_digits |= digit;
      bits = bits << 6U | digit;
    }
    for (const unsigned shift : {16U, 8U, 0U}) *out++ = static_cast<char>(bits >> shift);
  };
  const std::size_t whole = text.size() / 4 * 4;
  for (std::size_t at = 0; at < whole; at += 4) decode(&text[at]);
  if (whole < text.size()) decode((std::string(text.substr(whole)) + "AAA").c_str());
  if (all_digits >= kNoDigit) throw InputError("is not base 64: it has a character outside that alphabet");
  bytes.resize(text.size() * 3 / 4);
  return bytes;
}

}  // namespace elsewise::model_file
