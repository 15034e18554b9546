// Runs a chain; see Link.
#if defined(SLUICE_RUNTIME_CPU_LOOP_VECTOR_CHAIN_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_RUNTIME_CPU_LOOP_VECTOR_CHAIN_INL_H_
#undef SLUICE_RUNTIME_CPU_LOOP_VECTOR_CHAIN_INL_H_
#else
#define SLUICE_RUNTIME_CPU_LOOP_VECTOR_CHAIN_INL_H_
#endif

#include <cstdint>
#include <span>
#include <type_traits>

#include "hwy/highway.h"
#include "sluice/runtime/cpu/loop/step.h"
#include "sluice/runtime/cpu/loop/vector_block-inl.h"
#include "sluice/runtime/cpu/loop/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::HWY_NAMESPACE {

// Takes the `count` elements from `lane` on through the chain, with a block B as the accumulator.
template <typename T, typename B>
HWY_INLINE void RunBlock(std::span<const Link> chain, Bases bases, std::int64_t line,
                         std::int64_t lane, std::int64_t count) {
  B x = All<B>(T{0});
  for (const Link& link : chain) {
    T* start = reinterpret_cast<T*>(bases[link.base] + link.offset + line * link.line_stride);
    const auto each = [&]() HWY_ATTR { return LoadBlock<B>(start + lane, count); };
    const auto one = [&]() HWY_ATTR { return All<B>(*start); };
    // clang-format off
    switch (link.code) {
      case Link::kLoad: x = each(); break;
      case Link::kLoadRepeated: x = one(); break;
      case Link::kAdd: x = Add(x, each()); break;
      case Link::kAddRepeated: x = Add(x, one()); break;
      case Link::kSub: x = Sub(x, each()); break;
      case Link::kSubRepeated: x = Sub(x, one()); break;
      case Link::kSubFrom: x = Sub(each(), x); break;
      case Link::kSubFromRepeated: x = Sub(one(), x); break;
      case Link::kMul: x = Mul(x, each()); break;
      case Link::kMulRepeated: x = Mul(x, one()); break;
      case Link::kDiv: x = Div(x, each()); break;
      case Link::kDivRepeated: x = Div(x, one()); break;
      case Link::kDivInto: x = Div(each(), x); break;
      case Link::kDivIntoRepeated: x = Div(one(), x); break;
      case Link::kMax: x = MaxOrNaN(x, each()); break;
      case Link::kMaxRepeated: x = MaxOrNaN(x, one()); break;
      case Link::kMin: x = MinOrNaN(x, each()); break;
      case Link::kMinRepeated: x = MinOrNaN(x, one()); break;
      case Link::kStore: StoreBlock(x, start + lane, count); break;
      case Link::kSquare: x = Mul(x, x); break;
      case Link::kNeg: x = Neg(x); break;
      case Link::kAbs: x = Abs(x); break;
      case Link::kSqrt: x = Sqrt(x); break;
      case Link::kExp: if constexpr (std::is_same_v<T, float>) x = Exp(x); break;
      case Link::kTanh: if constexpr (std::is_same_v<T, float>) x = Tanh(x); break;
      default: __builtin_unreachable();
    }
    // clang-format on
  }
}

template <typename T>
HWY_FLATTEN void RunChain(const Step& step, Bases bases, Extent extent) {
  const std::span<const Link> chain = step.chain;
  for (std::int64_t line = 0; line < extent.lines; ++line) {
    ForEachBlock<T, EightVectors<T>, TwoVectors<T>>(
        extent.lanes, [&]<typename B>(std::int64_t lane, std::int64_t count)
                          HWY_ATTR { RunBlock<T, B>(chain, bases, line, lane, count); });
  }
}

}  // namespace sluice::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SLUICE_RUNTIME_CPU_LOOP_VECTOR_CHAIN_INL_H_
