#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <limits>
#include <type_traits>

#include "sluice/graph/message.h"
#include "sluice/graph/visit_dtype.h"
#include "sluice/runtime/cpu/dense/routines.h"

namespace sluice::cpu::dense {
namespace {

constexpr DTypeSet kPlainReals =
    kIndices | DTypeSet{DType::kUint32, DType::kUint64, DType::kFloat64};

template <typename T>
constexpr std::int64_t kPanelColumns = 128 / sizeof(T);

template <typename T>
void Pack(const PanelSource& source, std::byte* panel) {
  const T* from = reinterpret_cast<const T*>(source.first);
  T* to = reinterpret_cast<T*>(panel);
  for (std::int64_t k = 0; k < source.depth; ++k) {
    for (std::int64_t j = 0; j < kPanelColumns<T>; ++j) {
      *to++ = j < source.columns ? from[k * source.depth_stride + j * source.column_stride] : T{};
    }
  }
}

template <typename T>
void Add(std::byte* sums, const std::byte* more, std::int64_t count, const Finish& /*finish*/) {
  for (std::int64_t i = 0; i < count; ++i) {
    reinterpret_cast<T*>(sums)[i] += reinterpret_cast<const T*>(more)[i];
  }
}

template <typename T>
struct Largest {
  void Add(T value) {
    if (value > largest || std::isnan(value)) largest = value;
  }
  T Result(std::int64_t /*count*/) const { return largest; }

  T largest = std::numeric_limits<T>::has_infinity ? -std::numeric_limits<T>::infinity()
                                                   : std::numeric_limits<T>::lowest();
};

template <typename T>
struct Mean {
  void Add(T value) { sum += value; }
  T Result(std::int64_t count) const {
    return std::is_integral_v<T> && count == 0 ? T{} : static_cast<T>(sum / count);
  }

  std::conditional_t<std::is_integral_v<T>, __int128_t, T> sum = 0;
};

template <typename T, typename Accumulator>
void Pool(const Sweep& sweep) {
  T* output = reinterpret_cast<T*>(sweep.output);
  for (std::int64_t i = 0; i < sweep.windows; ++i) {
    const T* input = reinterpret_cast<const T*>(sweep.input) + i * sweep.input_step;
    for (std::int64_t channel = 0; channel < sweep.channels; ++channel) {
      Accumulator accumulator;
      for (const Tap& tap : sweep.taps) accumulator.Add(input[tap.input + channel]);
      *output++ = accumulator.Result(std::ssize(sweep.taps));
    }
  }
}

}  // namespace

ProductRoutines PlainProductRoutines(DType dtype) {
  return internal::VisitDType(dtype, [&]<typename T>() -> ProductRoutines {
    if constexpr (internal::Is<T>(kIndices)) {
      // Unsigned arithmetic gives the same bits, and may overflow.
      return PlainProductRoutines(kDTypeOf<std::make_unsigned_t<T>>);
    } else if constexpr (internal::Is<T>(kPlainReals | kComplexes)) {
      return {kPanelColumns<T>, kPanelColumns<T>, Pack<T>, OtherMultiplyRoutine(dtype), Add<T>};
    } else {
      throw internal::Failure(ErrorCode::kInternal, "the CPU has no matmul of ", dtype);
    }
  });
}

SweepRoutine PlainSweepRoutine(Fold fold, DType dtype) {
  return internal::VisitDType(dtype, [&]<typename T>() -> SweepRoutine {
    if constexpr (internal::Is<T>(kPlainReals)) {
      return fold == Fold::kMax ? Pool<T, Largest<T>> : Pool<T, Mean<T>>;
    } else {
      throw internal::Failure(ErrorCode::kInternal, "the CPU has no pooling of ", dtype);
    }
  });
}

}  // namespace sluice::cpu::dense
