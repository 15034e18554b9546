// Blocks of several vectors, which are computed on as one.
//
// A formula on a single vector is a chain of dependent instructions, each of which waits for the
// last. On a block the same formula becomes independent chains, interleaved, which keep the
// processor busy.
#if defined(SLUICE_RUNTIME_CPU_LOOP_VECTOR_BLOCK_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_RUNTIME_CPU_LOOP_VECTOR_BLOCK_INL_H_
#undef SLUICE_RUNTIME_CPU_LOOP_VECTOR_BLOCK_INL_H_
#else
#define SLUICE_RUNTIME_CPU_LOOP_VECTOR_BLOCK_INL_H_
#endif

#include <cstdint>

#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Vector = hn::Vec<hn::ScalableTag<T>>;

// A block is a vector, or a pair of blocks. The pair is a nested type so that a call on it does not
// find Highway's functions through its template argument.
template <typename B>
struct PairOf {
  struct Type {
    using Half = B;
    B low;
    B high;
  };
};

template <typename B>
using Pair = PairOf<B>::Type;
template <typename T>
using TwoVectors = Pair<Vector<T>>;
template <typename T>
using FourVectors = Pair<TwoVectors<T>>;
template <typename T>
using EightVectors = Pair<FourVectors<T>>;

template <typename B>
concept IsPair = requires { typename B::Half; };

// The elements of type T in a block B.
template <typename B, typename T>
inline constexpr std::int64_t kWidth = sizeof(B) / sizeof(T);

// Extends an operation on vectors to pairs. Unqualified calls then find either form.
#define SLUICE_FOR_PAIRS(name)                                               \
  template <IsPair B, IsPair... More>                                        \
  HWY_INLINE auto name(B a, More... more) {                                  \
    using Half = decltype(name(a.low, more.low...));                         \
    return Pair<Half>{name(a.low, more.low...), name(a.high, more.high...)}; \
  }

SLUICE_FOR_PAIRS(Abs)
SLUICE_FOR_PAIRS(Add)
SLUICE_FOR_PAIRS(Ceil)
SLUICE_FOR_PAIRS(CopySign)
SLUICE_FOR_PAIRS(Div)
SLUICE_FOR_PAIRS(Eq)
SLUICE_FOR_PAIRS(Floor)
SLUICE_FOR_PAIRS(IfThenElse)
SLUICE_FOR_PAIRS(Lt)
SLUICE_FOR_PAIRS(Max)
SLUICE_FOR_PAIRS(Min)
SLUICE_FOR_PAIRS(Mul)
SLUICE_FOR_PAIRS(MulAdd)
SLUICE_FOR_PAIRS(MulSub)
SLUICE_FOR_PAIRS(Neg)
SLUICE_FOR_PAIRS(NegMulAdd)
SLUICE_FOR_PAIRS(Or)
SLUICE_FOR_PAIRS(Round)
SLUICE_FOR_PAIRS(Sqrt)
SLUICE_FOR_PAIRS(Sub)

template <typename B, typename T>
HWY_INLINE B All(T value) {
  if constexpr (IsPair<B>) {
    const auto half = All<typename B::Half>(value);
    return {half, half};
  } else {
    return hn::Set(hn::DFromV<B>(), value);
  }
}

// These two move a whole block, except that a single vector may have a `count` of fewer elements.
// They touch nothing beyond those.
template <typename B, typename T>
HWY_INLINE B LoadBlock(const T* from, std::int64_t count = kWidth<B, T>) {
  if constexpr (IsPair<B>) {
    using Half = B::Half;
    return {LoadBlock<Half>(from), LoadBlock<Half>(from + kWidth<Half, T>)};
  } else {
    const hn::DFromV<B> d;
    return count == kWidth<B, T> ? hn::LoadU(d, from) : hn::LoadN(d, from, count);
  }
}

template <typename B, typename T>
HWY_INLINE void StoreBlock(B x, T* to, std::int64_t count = kWidth<B, T>) {
  if constexpr (IsPair<B>) {
    StoreBlock(x.low, to);
    StoreBlock(x.high, to + kWidth<typename B::Half, T>);
  } else {
    const hn::DFromV<B> d;
    count == kWidth<B, T> ? hn::StoreU(x, d, to) : hn::StoreN(x, d, to, count);
  }
}

// Covers a line of `count` elements with as many as fit of each of `Blocks` in turn, and then with
// single vectors. Calls `visit.template operator()<B>(i, n)` for the n elements from i on.
template <typename T, typename... Blocks, typename Visit>
HWY_INLINE void ForEachBlock(std::int64_t count, const Visit& visit) {
  std::int64_t i = 0;
  const auto cover = [&]<typename B>() HWY_ATTR {
    for (; i + kWidth<B, T> <= count; i += kWidth<B, T>)
      visit.template operator()<B>(i, kWidth<B, T>);
  };
  (cover.template operator()<Blocks>(), ...);
  for (constexpr std::int64_t kLanes = kWidth<Vector<T>, T>; i < count; i += kLanes) {
    visit.template operator()<Vector<T>>(i, HWY_MIN(kLanes, count - i));
  }
}

}  // namespace sluice::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SLUICE_RUNTIME_CPU_LOOP_VECTOR_BLOCK_INL_H_
