// Transforms a few rows at a time, interleaved, so that every step works on whole vectors.
#include "sluice/runtime/cpu/dense/fourier.h"

#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "sluice/runtime/cpu/dense/operands.h"
#include "sluice/runtime/cpu/dense/shares.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/dense/fourier.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "sluice/runtime/cpu/dense/vector_finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::dense::HWY_NAMESPACE {
namespace {

// A step as ir::prim::Fourier defines it, from x[radix, length, width] to y[length, radix, width].
// The width counts real parts and imaginary ones, of all the interleaved rows.
template <typename T>
struct Step {
  const T* x;
  T* y;
  const std::complex<T>* roots;
  std::int64_t radix, length, width;
  // The product of the radices before it.
  std::int64_t done;
};

// For `count` numbers from y[p, 0, at] on. Outputs k and radix - k have conjugate roots, so they
// share their products.
template <typename T>
HWY_INLINE void Butterfly(const Step<T>& step, std::int64_t radix, std::int64_t p, std::int64_t at,
                          std::int64_t count) {
  const hn::ScalableTag<T> d;
  const bool is_whole = count == hn::MaxLanes(d);
  const auto load = [&](std::int64_t j) HWY_ATTR {
    const T* from = step.x + (j * step.length + p) * step.width + at;
    return is_whole ? hn::LoadU(d, from) : hn::LoadN(d, from, count);
  };
  const auto store = [&](std::int64_t k, auto z) HWY_ATTR {
    const std::complex<T>& turn = step.roots[k * p * step.done];
    if (k > 0)
      z = hn::MulAdd(TimesI(d, z), hn::Set(d, turn.imag()), hn::Mul(z, hn::Set(d, turn.real())));
    T* to = step.y + (p * radix + k) * step.width + at;
    is_whole ? hn::StoreU(z, d, to) : hn::StoreN(z, d, to, count);
  };
  auto sum = load(0);
#pragma GCC unroll 4
  for (std::int64_t j = 1; j < radix; ++j) sum = hn::Add(sum, load(j));
  store(0, sum);
#pragma GCC unroll 2
  for (std::int64_t k = 1; 2 * k <= radix; ++k) {
    auto cosines = load(0);
    auto sines = hn::Zero(d);
    std::int64_t power = 0;
#pragma GCC unroll 4
    for (std::int64_t j = 1; j < radix; ++j) {
      power += power + k < radix ? k : k - radix;
      const std::complex<T>& root = step.roots[power * step.length * step.done];
      cosines = hn::MulAdd(load(j), hn::Set(d, root.real()), cosines);
      if (power != 0 && 2 * power != radix)
        sines = hn::MulAdd(load(j), hn::Set(d, root.imag()), sines);
    }
    store(k, hn::Add(cosines, TimesI(d, sines)));
    if (2 * k < radix) store(radix - k, hn::Sub(cosines, TimesI(d, sines)));
  }
}

// A kRadix of 0 stands for any.
template <typename T, std::int64_t kRadix>
HWY_FLATTEN void Take(const Step<T>& shared) {
  constexpr std::int64_t kWidth = hn::MaxLanes(hn::ScalableTag<T>());
  // A copy is known not to change when the output is written.
  const Step<T> step = shared;
  const std::int64_t radix = kRadix > 0 ? kRadix : step.radix;
  for (std::int64_t p = 0; p < step.length; ++p) {
    std::int64_t at = 0;
    for (; at + kWidth <= step.width; at += kWidth) Butterfly(step, radix, p, at, kWidth);
    if (at < step.width) Butterfly(step, radix, p, at, step.width - at);
  }
}

template <typename T>
class FourierKernel final : public internal::Kernel {
 public:
  FourierKernel(const ir::prim::Fourier& fourier, const internal::BoundInstruction& instruction,
                ThreadPool& pool)
      : radices_(fourier.radices),
        operands_(instruction, {}),
        pool_(pool),
        rows_(instruction.inputs[0].shape[0]),
        points_(instruction.inputs[0].shape[1]),
        together_(std::min<std::int64_t>(rows_, hn::MaxLanes(hn::ScalableTag<T>()) / 2)),
        half_bytes_(RoundUp(together_ * points_ * operands_.element_bytes, kCacheLine)) {
    const int wanted = TasksFor(static_cast<double>(rows_ * points_) * 8, pool.threads());
    tasks_ = static_cast<int>(
        std::min<std::int64_t>({wanted, pool.threads(), CeilDiv(rows_, together_)}));
  }

  // For each task, two copies of its rows, which the steps go back and forth between.
  std::size_t scratch_bytes() const override { return 2 * half_bytes_ * tasks_; }

  void Run(const internal::Memory& memory) const override {
    pool_.Run(tasks_, [&](int task, int /*thread*/) HWY_ATTR {
      const Range share = ShareInUnits(rows_, together_, tasks_, task);
      for (std::int64_t row = share.begin; row < share.end; row += together_) {
        Transform(memory, row, std::min(together_, share.end - row),
                  memory.scratch + 2 * half_bytes_ * task);
      }
    });
  }

 private:
  using Complex = std::complex<T>;

  void Transform(const internal::Memory& memory, std::int64_t first, std::int64_t rows,
                 std::byte* scratch) const {
    constexpr std::array kByRadix = {Take<T, 2>, Take<T, 3>, Take<T, 4>, Take<T, 5>, Take<T, 0>};
    const std::int64_t points = points_;
    auto* x = reinterpret_cast<Complex*>(scratch);
    auto* y = reinterpret_cast<Complex*>(scratch + half_bytes_);
    const Complex* const input = operands_.input.In<Complex>(memory) + first * points;
    for (std::int64_t i = 0; i < points; ++i) {
      for (std::int64_t row = 0; row < rows; ++row)
        std::memcpy(x + i * rows + row, input + row * points + i, sizeof(Complex));
    }
    for (std::int64_t done = 1; const std::int64_t radix : radices_) {
      kByRadix[std::min<std::int64_t>(radix, 6) - 2](
          {reinterpret_cast<const T*>(x), reinterpret_cast<T*>(y),
           operands_.weights.In<Complex>(memory), radix, points / done / radix, 2 * rows * done,
           done});
      done *= radix;
      std::swap(x, y);
    }
    Complex* const output = operands_.output.In<Complex>(memory) + first * points;
    for (std::int64_t row = 0; row < rows; ++row) {
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < points; ++i)
        std::memcpy(output + row * points + i, x + i * rows + row, sizeof(Complex));
    }
  }

  std::vector<std::int64_t> radices_;
  Operands operands_;
  ThreadPool& pool_;
  std::int64_t rows_, points_;
  // How many rows are interleaved.
  std::int64_t together_;
  std::int64_t half_bytes_;
  int tasks_;
};

std::unique_ptr<internal::Kernel> Make(const ir::prim::Fourier& fourier,
                                       const internal::BoundInstruction& instruction,
                                       ThreadPool& pool) {
  if (instruction.inputs[0].dtype == DType::kComplex64)
    return std::make_unique<FourierKernel<float>>(fourier, instruction, pool);
  return std::make_unique<FourierKernel<double>>(fourier, instruction, pool);
}

}  // namespace
}  // namespace sluice::cpu::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::cpu::dense {

HWY_EXPORT(Make);

std::unique_ptr<internal::Kernel> BindFourier(const ir::prim::Fourier& fourier,
                                              const internal::BoundInstruction& instruction,
                                              ThreadPool& pool) {
  return HWY_DYNAMIC_DISPATCH(Make)(fourier, instruction, pool);
}

}  // namespace sluice::cpu::dense
#endif
