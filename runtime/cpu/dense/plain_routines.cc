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

// A fixed width lets the compiler keep a row's sums in registers.
template <typename T>
constexpr std::int64_t kPanelColumns = std::min<std::size_t>(128 / sizeof(T), 16);

template <typename T>
T Times(T a, T b) {
  return a * b;
}
// The standard's product calls a function to recover infinities, which BLAS does not do either.
template <typename T>
std::complex<T> Times(std::complex<T> a, std::complex<T> b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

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
void Multiply(const Strip& strip) {
  for (std::int64_t i = 0; i < std::ssize(strip.rows); ++i) {
    const T* row = reinterpret_cast<const T*>(strip.rows[i]);
    const T* weights = reinterpret_cast<const T*>(strip.panel);
    std::array<T, kPanelColumns<T>> sums{};
    for (const Segment& segment : strip.segments) {
      for (std::int64_t k = 0; k < segment.length; ++k, weights += strip.panel_stride) {
        const T value = row[segment.offset + k * strip.input_step];
#pragma GCC unroll 16
        for (std::size_t j = 0; j < sums.size(); ++j) sums[j] += Times(value, weights[j]);
      }
    }
    T* output = reinterpret_cast<T*>(strip.output) + i * strip.output_stride;
    for (std::int64_t j = 0; j < strip.columns; ++j) {
      output[j] = strip.resumes ? output[j] + sums[j] : sums[j];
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
    } else if constexpr (std::is_same_v<T, double>) {
      return {kPanelColumns<T>, kPanelColumns<T>, Pack<T>, MultiplyDoubles, Add<T>};
    } else if constexpr (internal::Is<T>(kPlainReals | kComplexes)) {
      return {kPanelColumns<T>, kPanelColumns<T>, Pack<T>, Multiply<T>, Add<T>};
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
