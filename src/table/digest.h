#pragma once

#include <sha2.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace elsewise {

/// The SHA-256 of some bytes that come in pieces.
class Digest {
 public:
  Digest() { SHA256Init(&state_); }

  Digest& add(std::string_view bytes) {
    SHA256Update(&state_, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
    return *this;
  }

  [[nodiscard]] std::string hex() const {
    SHA2_CTX last = state_;
    std::array<char, SHA256_DIGEST_STRING_LENGTH> text{};
    return SHA256End(&last, text.data());
  }

 private:
  SHA2_CTX state_{};
};

}  // namespace elsewise
