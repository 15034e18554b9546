// Runs a chain; see Link.
#if defined(SLUICE_RUNTIME_CPU_LOOP_VECTOR_CHAIN_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_RUNTIME_CPU_LOOP_VECTOR_CHAIN_INL_H_
#undef SLUICE_RUNTIME_CPU_LOOP_VECTOR_CHAIN_INL_H_
#else
#define SLUICE_RUNTIME_CPU_LOOP_VECTOR_CHAIN_INL_H_
#endif

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "hwy/highway.h"
#include "sluice/runtime/cpu/loop/step.h"
#include "sluice/runtime/cpu/loop/vector_lines-inl.h"
#include "sluice/runtime/cpu/loop/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::HWY_NAMESPACE {

// Replaces each vector `x` of the accumulator with an expression of it and of its number `i`. The
// loop must be unrolled for the accumulator to stay in registers.
#define SLUICE_UPDATE(...)                                   \
  _Pragma("GCC unroll 8") for (int i = 0; i < kVectors; ++i) { \
    [[maybe_unused]] const Vector<T> x = accumulator[i];     \
    accumulator[i] = __VA_ARGS__;                            \
  }

// The two cases of a code that reads `y` from memory.
#define SLUICE_BINARY_CASES(code, ...)                                  \
  case Link::code:                                                      \
    SLUICE_UPDATE(__VA_ARGS__(x, LoadFirst(d, line_start + lane + i * Width(d), count))) \
    break;                                                              \
  case Link::code##Repeated:                                            \
    SLUICE_UPDATE(__VA_ARGS__(x, hn::Set(d, *line_start)))              \
    break

template <typename V>
HWY_INLINE V Second(V /*x*/, V y) {
  return y;
}
template <typename V>
HWY_INLINE V SubFrom(V x, V y) {
  return hn::Sub(y, x);
}
template <typename V>
HWY_INLINE V DivInto(V x, V y) {
  return hn::Div(y, x);
}

// Takes kVectors vectors of `count` elements each through the chain.
template <typename T, int kVectors>
HWY_INLINE void RunBlock(std::span<const Link> chain, Bases bases, std::int64_t line,
                         std::int64_t lane, std::int64_t count) {
  const hn::ScalableTag<T> d;
  Vector<T> accumulator[kVectors] = {};
  for (const Link& link : chain) {
    T* line_start = reinterpret_cast<T*>(bases[link.base] + link.offset + line * link.line_stride);
    switch (link.code) {
      SLUICE_BINARY_CASES(kLoad, Second);
      SLUICE_BINARY_CASES(kAdd, hn::Add);
      SLUICE_BINARY_CASES(kSub, hn::Sub);
      SLUICE_BINARY_CASES(kSubFrom, SubFrom);
      SLUICE_BINARY_CASES(kMul, hn::Mul);
      SLUICE_BINARY_CASES(kDiv, hn::Div);
      SLUICE_BINARY_CASES(kDivInto, DivInto);
      SLUICE_BINARY_CASES(kMax, MaxOrNaN);
      SLUICE_BINARY_CASES(kMin, MinOrNaN);
      case Link::kStore:
        SLUICE_UPDATE((StoreFirst(x, d, line_start + lane + i * Width(d), count), x))
        break;
      case Link::kSquare:
        SLUICE_UPDATE(hn::Mul(x, x))
        break;
      case Link::kNeg:
        SLUICE_UPDATE(hn::Neg(x))
        break;
      case Link::kAbs:
        SLUICE_UPDATE(hn::Abs(x))
        break;
      case Link::kSqrt:
        SLUICE_UPDATE(hn::Sqrt(x))
        break;
      case Link::kExp:
        if constexpr (std::is_same_v<T, float>) SLUICE_UPDATE(Exp(x))
        break;
      case Link::kTanh:
        if constexpr (std::is_same_v<T, float>) SLUICE_UPDATE(Tanh(x))
        break;
      default:
        __builtin_unreachable();
    }
  }
}

#undef SLUICE_BINARY_CASES
#undef SLUICE_UPDATE

template <typename T>
void RunChain(const Step& step, Bases bases, Extent extent) {
  const std::span<const Link> chain = step.chain;
  const std::int64_t width = Width(hn::ScalableTag<T>());
  for (std::int64_t line = 0; line < extent.lines; ++line) {
    std::int64_t lane = 0;
    for (; lane + 8 * width <= extent.lanes; lane += 8 * width) {
      RunBlock<T, 8>(chain, bases, line, lane, width);
    }
    for (; lane + 2 * width <= extent.lanes; lane += 2 * width) {
      RunBlock<T, 2>(chain, bases, line, lane, width);
    }
    for (; lane < extent.lanes; lane += width) {
      RunBlock<T, 1>(chain, bases, line, lane, HWY_MIN(width, extent.lanes - lane));
    }
  }
}

}  // namespace sluice::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SLUICE_RUNTIME_CPU_LOOP_VECTOR_CHAIN_INL_H_
