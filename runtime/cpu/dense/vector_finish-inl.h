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

// For complex numbers whose parts take turns in the lanes.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> TimesI(Tag tag, hn::Vec<Tag> z) {
  return hn::Xor(hn::Reverse2(tag, z), hn::OddEven(hn::Zero(tag), hn::SignBit(tag)));
}

// Stores fewer lanes than a whole vector. StoreN would use AVX2's masked store, which takes dozens
// of cycles on AMD's processors.
template <typename Tag>
HWY_INLINE void StoreFirst(Tag tag, hn::Vec<Tag> value, float* to, std::int64_t count) {
  if constexpr (!HWY_MEM_OPS_MIGHT_FAULT) {
    hn::StoreN(value, tag, to, count);
  } else if constexpr (constexpr std::int64_t kHalf = hn::MaxLanes(Tag()) / 2; kHalf > 0) {
    const hn::Half<Tag> half;
    if (count < kHalf) return StoreFirst(half, hn::LowerHalf(half, value), to, count);
    hn::StoreU(hn::LowerHalf(half, value), half, to);
    StoreFirst(half, hn::UpperHalf(half, value), to + kHalf, count - kHalf);
  }
}

// Finishes and stores vectors of which only `count` lanes are wanted, those from `column` on.
class PartFinisher {
 public:
  HWY_INLINE PartFinisher(const Finish& finish, std::int64_t column, std::int64_t count)
      : bias_(finish.bias ? hn::LoadN(kFloats, finish.bias + column, count)
                          : hn::Set(kFloats, -0.F)),
        lower_(hn::Set(kFloats, finish.lower)),
        upper_(hn::Set(kFloats, finish.upper)),
        residual_(finish.residual),
        count_(count) {}

  HWY_INLINE void Store(Floats value, float* output, std::int64_t element) const {
    value = hn::Add(value, bias_);
    if (residual_) value = hn::Add(value, hn::LoadN(kFloats, residual_ + element, count_));
    StoreFirst(kFloats, Clamp(value, lower_, upper_), output + element, count_);
  }

 private:
  // Without a bias it is -0, which alone leaves the sign of a zero as it is.
  Floats bias_;
  Floats lower_, upper_;
  const float* residual_;
  std::int64_t count_;
};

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
  // Each bound takes the place of a multiplication, which matters when the depth is small.
  if (finish.lower != Finish{}.lower) {
    const Floats lower = hn::Set(kFloats, finish.lower);
    SLUICE_UNROLLED for (int i = 0; i < kRows; ++i) {
      SLUICE_UNROLLED for (int j = 0; j < kVectors; ++j) tile[i][j] = hn::Max(lower, tile[i][j]);
    }
  }
  if (finish.upper != Finish{}.upper) {
    const Floats upper = hn::Set(kFloats, finish.upper);
    SLUICE_UNROLLED for (int i = 0; i < kRows; ++i) {
      SLUICE_UNROLLED for (int j = 0; j < kVectors; ++j) tile[i][j] = hn::Min(upper, tile[i][j]);
    }
  }
  SLUICE_UNROLLED for (int i = 0; i < kRows; ++i) {
    SLUICE_UNROLLED for (int j = 0; j < kVectors; ++j) {
      hn::StoreU(tile[i][j], kFloats, output + element + i * stride + j * kLanes);
    }
  }
}

}  // namespace sluice::cpu::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
