#include "sluice/runtime/cpu/loop/philox.h"

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/loop/philox.cc"
#include "hwy/foreach_target.h"  // Must come before highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// A lane belongs to one block. It holds a word in its low half, and anything in its high half.
using Tag = hn::ScalableTag<std::uint64_t>;
using Words = hn::Vec<Tag>;
constexpr std::int64_t kLanes = hn::MaxLanes(Tag());

constexpr int kRounds = 10;
constexpr std::array<std::uint32_t, 2> kMultipliers = {0xD2511F53, 0xCD9E8D57};
constexpr std::array<std::uint64_t, 2> kKeySteps = {0x9E3779B9, 0xBB67AE85};

HWY_INLINE Words High(Words x) { return hn::ShiftRight<32>(x); }

HWY_INLINE Words Times(Words x, std::uint32_t multiplier) {
  const hn::Repartition<std::uint32_t, Tag> d;
  return MulEven(BitCast(d, x), Set(d, multiplier));
}

// The bytes of the numbers that two successive words make.
template <typename T>
HWY_INLINE Words Numbers(Words first, Words second) {
  if constexpr (std::same_as<T, double>) std::swap(first, second);
  const Words bits = OrAnd(hn::ShiftLeft<32>(second), first, Set(Tag(), 0xFFFFFFFF));
  if constexpr (std::floating_point<T>) {
    const hn::Repartition<T, Tag> d;
    const hn::RebindToUnsigned<decltype(d)> u;
    const auto one = Set(d, 1);
    const auto mantissa = BitCast(d, Set(u, hwy::MantissaMask<T>()));
    return BitCast(Tag(), Sub(OrAnd(one, BitCast(d, bits), mantissa), one));
  }
  return bits;
}

template <typename T>
void Draw(PhiloxState state, std::byte* to, std::int64_t bytes) {
  const Tag d;
  constexpr std::int64_t kStep = kLanes * kPhiloxBlockBytes;
  const Words first = Set(d, state.counter_low);
  Words low = Add(first, Iota(d, 0));
  for (; bytes > 0; bytes -= kStep, to += kStep, low = Add(low, Set(d, kLanes))) {
    // A true comparison is -1.
    const Words high = Sub(Set(d, state.counter_high), VecFromMask(d, Lt(low, first)));
    std::array<Words, 4> x = {low, High(low), high, High(high)};
#pragma GCC unroll kRounds
    for (int round = 0; round < kRounds; ++round) {
      const Words a = Times(x[0], kMultipliers[0]);
      const Words b = Times(x[2], kMultipliers[1]);
      x = {Xor3(High(b), x[1], Set(d, state.key + round * kKeySteps[0])), b,
           Xor3(High(a), x[3], Set(d, (state.key >> 32U) + round * kKeySteps[1])), a};
    }
    std::array<std::uint64_t, 2 * kLanes> blocks;
    StoreInterleaved2(Numbers<T>(x[0], x[1]), Numbers<T>(x[2], x[3]), d, blocks.data());
    if (bytes < kStep) {
      std::memcpy(to, blocks.data(), bytes);
      return;
    }
    std::memcpy(to, blocks.data(), kStep);
  }
}

PhiloxFunction PhiloxFor(DType dtype) {
  if (dtype == DType::kFloat32) return Draw<float>;
  if (dtype == DType::kFloat64) return Draw<double>;
  return Draw<std::uint32_t>;
}

}  // namespace
}  // namespace sluice::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::cpu {

HWY_EXPORT(PhiloxFor);

PhiloxFunction FindPhilox(DType dtype) { return HWY_DYNAMIC_DISPATCH(PhiloxFor)(dtype); }

}  // namespace sluice::cpu
#endif
