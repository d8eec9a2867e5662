#include "numeric/scan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "numeric/mask_bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace elsewise::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::int32_t;
using std::size_t;
using std::uint32_t;
using Floats = hn::CappedTag<float, kBlock / 2>;

template <Norm kNorm>
HWY_INLINE hn::Vec<Floats> accumulate(hn::Vec<Floats> sum, hn::Vec<Floats> difference) {
  if constexpr (kNorm == Norm::two) return hn::MulAdd(difference, difference, sum);
  if constexpr (kNorm == Norm::one) return hn::Add(sum, hn::Abs(difference));
  return hn::Max(sum, hn::Abs(difference));
}

template <Norm kNorm, bool kBoxes, bool kWeighted = false>
uint32_t scan(const ScanQuery& query, const float* numbers, const int32_t* levels, float limit, float* distances) {
  const Floats d;
  const hn::RebindToSigned<Floats> di;
  constexpr size_t kLanes = hn::MaxLanes(Floats());
  constexpr size_t kVectors = kBlock / kLanes;
  hn::Vec<Floats> sums[kVectors];       // NOLINT(modernize-avoid-c-arrays): std::array drops the alignment
  hn::Vec<Floats> differing[kVectors];  // NOLINT(modernize-avoid-c-arrays): as above
#pragma GCC unroll 8
  for (size_t v = 0; v < kVectors; ++v) sums[v] = differing[v] = hn::Zero(d);
  const auto add_number = [&](hn::Vec<Floats>* to, size_t i) HWY_ATTR {
    const auto value = hn::Set(d, query.numbers[i]);
#pragma GCC unroll 8
    for (size_t v = 0; v < kVectors; ++v) {
      const float* column = numbers + (kBoxes ? 2 : 1) * i * kBlock + v * kLanes;
      auto nearest = hn::Load(d, column);
      if constexpr (kBoxes) nearest = hn::Min(hn::Max(value, nearest), hn::Load(d, column + kBlock));
      const auto difference = hn::Sub(value, nearest);
      to[v] = accumulate<kNorm>(to[v], kWeighted ? hn::Mul(difference, hn::Set(d, query.weights[i])) : difference);
    }
  };
  size_t i = 0;
  // Many numbers are added up in several chains, so that one addition need not wait for the last.
  if (constexpr size_t kChains = 8 / kVectors; kChains > 1 && query.numbers.size() >= kBlock) {
    hn::Vec<Floats> chains[8];  // NOLINT(modernize-avoid-c-arrays): as above
#pragma GCC unroll 8
    for (auto& chain : chains) chain = hn::Zero(d);
    for (; i + kChains <= query.numbers.size(); i += kChains) {
#pragma GCC unroll 8
      for (size_t chain = 0; chain < kChains; ++chain) add_number(chains + chain * kVectors, i + chain);
    }
#pragma GCC unroll 8
    for (size_t v = 0; v < 8; ++v) {
      auto& sum = sums[v % kVectors];
      sum = kNorm == Norm::infinity ? hn::Max(sum, chains[v]) : hn::Add(sum, chains[v]);
    }
  }
  for (; i < query.numbers.size(); ++i) add_number(sums, i);
  for (size_t c = 0; c < query.levels.size(); ++c) {
    const auto level = hn::Set(di, kBoxes ? level_bit(query.levels[c]) : query.levels[c]);
#pragma GCC unroll 8
    for (size_t v = 0; v < kVectors; ++v) {
      const auto column = hn::Load(di, levels + c * kBlock + v * kLanes);
      const auto same = kBoxes ? hn::TestBit(column, level) : hn::Eq(column, level);
      differing[v] = hn::Add(differing[v], hn::IfThenZeroElse(hn::RebindMask(d, same), hn::Set(d, 2.0F)));
    }
  }
  uint32_t within = 0;
#pragma GCC unroll 8
  for (size_t v = 0; v < kVectors; ++v) {
    const auto sum = kNorm == Norm::infinity ? hn::Max(sums[v], hn::Min(differing[v], hn::Set(d, 1.0F)))
                                             : hn::Add(sums[v], differing[v]);
    hn::StoreU(sum, d, distances + v * kLanes);
    within |= bits_of(d, hn::Le(sum, hn::Set(d, limit))) << (v * kLanes);
  }
  return within;
}

template <bool kBoxes>
uint32_t scan_in_norm(const ScanQuery& query, const float* numbers, const int32_t* levels, float limit, float* out) {
  if (query.norm == Norm::two) return scan<Norm::two, kBoxes>(query, numbers, levels, limit, out);
  if (query.norm == Norm::one) return scan<Norm::one, kBoxes>(query, numbers, levels, limit, out);
  return scan<Norm::infinity, kBoxes>(query, numbers, levels, limit, out);
}

uint32_t rows(const ScanQuery& query, const float* numbers, const int32_t* levels, float limit, float* distances) {
  if (!query.weights.empty()) return scan<Norm::two, false, true>(query, numbers, levels, limit, distances);
  return scan_in_norm<false>(query, numbers, levels, limit, distances);
}

void boxes(const ScanQuery& query, const float* ends, const int32_t* sets, float* distances) {
  scan_in_norm<true>(query, ends, sets, 0, distances);
}

size_t least_place(std::span<const float> values) {
  const Floats d;
  auto least = hn::LoadU(d, values.data());
  for (size_t i = 0; i < values.size(); i += hn::Lanes(d)) least = hn::Min(least, hn::LoadU(d, &values[i]));
  least = hn::MinOfLanes(d, least);
  for (size_t i = 0; i < values.size(); i += hn::Lanes(d)) {
    const auto place = hn::FindFirstTrue(d, hn::Eq(least, hn::LoadU(d, &values[i])));
    if (place >= 0) return i + static_cast<size_t>(place);
  }
  return 0;
}

size_t at_most(std::span<const float> values, float limit, uint32_t* places) {
  const Floats d;
  size_t count = 0;
  for (size_t i = 0; i < values.size(); i += hn::Lanes(d)) {
    for (uint32_t bits = bits_of(d, hn::Le(hn::LoadU(d, &values[i]), hn::Set(d, limit))); bits != 0; bits &= bits - 1) {
      places[count++] = static_cast<uint32_t>(i + hwy::Num0BitsBelowLS1Bit_Nonzero32(bits));
    }
  }
  return count;
}

/// Insertion without branches: each place takes the middle one of itself, its predecessor and the new value.
void merge(std::span<float> least, const float* values, uint32_t bits) {
  const Floats d;
  for (; bits != 0; bits &= bits - 1) {
    const auto value = hn::Set(d, values[hwy::Num0BitsBelowLS1Bit_Nonzero32(bits)]);
    for (size_t end = least.size(); end > 1; end -= hn::Lanes(d)) {
      float* at = &least[end - hn::Lanes(d)];
      hn::StoreU(hn::Min(hn::LoadU(d, at), hn::Max(hn::LoadU(d, at - 1), value)), d, at);
    }
  }
}

}  // namespace
}  // namespace elsewise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace elsewise {

HWY_EXPORT(rows);
HWY_EXPORT(boxes);
HWY_EXPORT(least_place);
HWY_EXPORT(at_most);
HWY_EXPORT(merge);

std::uint32_t scan_rows(const ScanQuery& query, const float* numbers, const std::int32_t* levels, float limit,
                        float* distances) {
  return HWY_DYNAMIC_DISPATCH(rows)(query, numbers, levels, limit, distances);
}

void scan_boxes(const ScanQuery& query, const float* ends, const std::int32_t* sets, float* distances) {
  HWY_DYNAMIC_DISPATCH(boxes)(query, ends, sets, distances);
}

std::size_t place_of_least(std::span<const float> values) { return HWY_DYNAMIC_DISPATCH(least_place)(values); }

std::size_t list_at_most(std::span<const float> values, float limit, std::uint32_t* places) {
  return HWY_DYNAMIC_DISPATCH(at_most)(values, limit, places);
}

void keep_least(std::span<float> least, const float* values, std::uint32_t bits) {
  HWY_DYNAMIC_DISPATCH(merge)(least, values, bits);
}

}  // namespace elsewise
#endif
