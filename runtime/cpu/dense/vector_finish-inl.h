// Applies a Finish to vectors. Like any Highway header, it is included once for each target.
#if defined(SLUICE_RUNTIME_CPU_DENSE_VECTOR_FINISH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_RUNTIME_CPU_DENSE_VECTOR_FINISH_INL_H_
#undef SLUICE_RUNTIME_CPU_DENSE_VECTOR_FINISH_INL_H_
#else
#define SLUICE_RUNTIME_CPU_DENSE_VECTOR_FINISH_INL_H_
#endif

#include <cstdint>

#include "hwy/highway.h"
#include "sluice/runtime/cpu/dense/operands.h"

// Unrolls a loop over an array of vectors, so that they can live in registers.
#define SLUICE_UNROLLED _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::dense::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::Vec<hn::ScalableTag<float>>;
inline constexpr hn::ScalableTag<float> kFloats;
inline constexpr std::int64_t kLanes = hn::MaxLanes(kFloats);

HWY_INLINE Floats Clamp(Floats value, Floats lower, Floats upper) {
  static_assert(HWY_ARCH_X86, "only there do Min and Max give their second operand if it is NaN");
  return hn::Min(upper, hn::Max(lower, value));
}

// Finishes and stores the first `count` lanes of `value`, which belong at output[element], in
// `column`.
HWY_INLINE void StoreFinished(Floats value, const Finish& finish, float* output,
                              std::int64_t element, std::int64_t column, std::int64_t count) {
  if (finish.bias) value = hn::Add(value, hn::LoadN(kFloats, finish.bias + column, count));
  if (finish.residual) value = hn::Add(value, hn::LoadN(kFloats, finish.residual + element, count));
  value = Clamp(value, hn::Set(kFloats, finish.lower), hn::Set(kFloats, finish.upper));
  hn::StoreN(value, kFloats, output + element, count);
}

// Adds to a tile the floats at `addend`, whose rows are `stride` apart.
template <int kRows, int kVectors>
HWY_INLINE void AddTo(Floats (&tile)[kRows][kVectors], const float* addend, std::int64_t stride) {
  SLUICE_UNROLLED for (int i = 0; i < kRows; ++i) {
    SLUICE_UNROLLED for (int j = 0; j < kVectors; ++j) {
      tile[i][j] = hn::Add(tile[i][j], hn::LoadU(kFloats, addend + i * stride + j * kLanes));
    }
  }
}

// Finishes and stores a tile of whole vectors, whose rows are `stride` apart in the output.
template <int kRows, int kVectors>
HWY_INLINE void StoreFinished(Floats (&tile)[kRows][kVectors], const Finish& finish, float* output,
                              std::int64_t element, std::int64_t column, std::int64_t stride) {
  if (finish.bias) AddTo(tile, finish.bias + column, 0);
  if (finish.residual) AddTo(tile, finish.residual + element, stride);
  const Floats lower = hn::Set(kFloats, finish.lower);
  const Floats upper = hn::Set(kFloats, finish.upper);
  SLUICE_UNROLLED for (int i = 0; i < kRows; ++i) {
    SLUICE_UNROLLED for (int j = 0; j < kVectors; ++j) {
      hn::StoreU(Clamp(tile[i][j], lower, upper), kFloats,
                 output + element + i * stride + j * kLanes);
    }
  }
}

}  // namespace sluice::cpu::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
