// Compiled once for each SIMD target, so it has Highway's toggling guard. Include it after hwy/highway.h.
#if defined(ELSEWISE_MASK_BITS) == defined(HWY_TARGET_TOGGLE)
#ifdef ELSEWISE_MASK_BITS
#undef ELSEWISE_MASK_BITS
#else
#define ELSEWISE_MASK_BITS
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace elsewise::HWY_NAMESPACE {

/// A bit for each of at most 16 lanes, the first lane's lowest.
template <class D>
HWY_INLINE std::uint32_t bits_of(D d, hwy::HWY_NAMESPACE::Mask<D> mask) {
  std::array<std::uint8_t, 8> bytes{};
  hwy::HWY_NAMESPACE::StoreMaskBits(d, mask, bytes.data());
  return bytes[0] | (std::uint32_t{bytes[1]} << 8U);
}

}  // namespace elsewise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
