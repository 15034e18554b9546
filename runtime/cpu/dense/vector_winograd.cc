#include <array>
#include <utility>

#include "sluice/runtime/cpu/dense/winograd_routines.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/dense/vector_winograd.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "sluice/runtime/cpu/dense/vector_finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::dense::HWY_NAMESPACE {
namespace {

// Each matrix has a row for each point along one axis, and a column for each pixel.
template <int kSide, int kExtent>
struct Matrices;

// Polynomials are evaluated at 0, 1, -1 and infinity.
template <>
struct Matrices<2, 3> {
  static constexpr float kInput[4][4] = {{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, -1, 0, 1}};
  static constexpr float kFilter[4][3] = {{1, 0, 0}, {.5, .5, .5}, {.5, -.5, .5}, {0, 0, 1}};
  static constexpr float kOutput[4][2] = {{1, 0}, {1, 1}, {1, -1}, {0, 1}};
};

// At 0, 1, -1, 1/2, -2 and infinity, which rounds less than the usual 2 and -2.
template <>
struct Matrices<4, 3> {
  // clang-format off
  static constexpr float kInput[6][6] = {
      {1, -1.5, -2, 1.5, 1, 0}, {0, -1, .5, 2.5, 1, 0}, {0, 1, -2.5, .5, 1, 0},
      {0, -2, -1, 2, 1, 0},     {0, .5, -1, -.5, 1, 0}, {0, 1, -1.5, -2, 1.5, 1}};
  static constexpr float kFilter[6][3] = {
      {1, 0, 0},                          {1. / 3, 1. / 3, 1. / 3},     {-1. / 3, 1. / 3, -1. / 3},
      {-16. / 15, -8. / 15, -4. / 15},    {1. / 15, -2. / 15, 4. / 15}, {0, 0, 1}};
  static constexpr float kOutput[6][4] = {
      {1, 0, 0, 0},       {1, 1, 1, 1},   {1, -1, 1, -1},
      {1, .5, .25, .125}, {1, -2, 4, -8}, {0, 0, 0, 1}};
  // clang-format on
};

// At the same points, so the input is transformed alike.
template <>
struct Matrices<2, 5> {
  static constexpr auto& kInput = Matrices<4, 3>::kInput;
  // clang-format off
  static constexpr float kFilter[6][5] = {
      {1, 0, 0, 0, 0},
      {1. / 3, 1. / 3, 1. / 3, 1. / 3, 1. / 3},
      {-1. / 3, 1. / 3, -1. / 3, 1. / 3, -1. / 3},
      {-16. / 15, -8. / 15, -4. / 15, -2. / 15, -1. / 15},
      {1. / 15, -2. / 15, 4. / 15, -8. / 15, 16. / 15},
      {0, 0, 0, 0, 1}};
  // clang-format on
  static constexpr float kOutput[6][2] = {{1, 0}, {1, 1}, {1, -1}, {1, .5}, {1, -2}, {0, 1}};
};

// Row `row` of the matrix or of its transpose, times `values`. Once this is unrolled, the tests on
// the coefficients are gone.
template <const auto& kMatrix, bool kTransposed, int kCount>
HWY_INLINE Floats Combination(int row, const Floats (&values)[kCount]) {
  const auto at = [&](int i) { return kTransposed ? kMatrix[i][row] : kMatrix[row][i]; };
  int first = -1;
  SLUICE_UNROLLED for (int i = 0; i < kCount; ++i) {
    if (at(i) == 1 || (first < 0 && at(i) != 0)) first = i;
  }
  Floats sum = at(first) == 1 ? values[first] : hn::Mul(values[first], hn::Set(kFloats, at(first)));
  SLUICE_UNROLLED for (int i = 0; i < kCount; ++i) {
    if (i == first || at(i) == 0) continue;
    if (at(i) == 1 || at(i) == -1) {
      sum = at(i) > 0 ? hn::Add(sum, values[i]) : hn::Sub(sum, values[i]);
    } else if (at(i) > 0) {
      sum = hn::MulAdd(values[i], hn::Set(kFloats, at(i)), sum);
    } else {
      sum = hn::NegMulAdd(values[i], hn::Set(kFloats, -at(i)), sum);
    }
  }
  return sum;
}

// Applies the matrix along both axes of a square of kFrom by kFrom vectors.
template <const auto& kMatrix, bool kTransposed, int kFrom, int kTo, typename Load, typename Store>
HWY_INLINE void Transform(const Load& load, const Store& store) {
  Floats halfway[kTo][kFrom];
  SLUICE_UNROLLED for (int j = 0; j < kFrom; ++j) {
    Floats column[kFrom];
    SLUICE_UNROLLED for (int i = 0; i < kFrom; ++i) column[i] = load(i * kFrom + j);
    SLUICE_UNROLLED for (int i = 0; i < kTo; ++i) {
      halfway[i][j] = Combination<kMatrix, kTransposed>(i, column);
    }
  }
  for (int i = 0; i < kTo; ++i) {
    SLUICE_UNROLLED for (int j = 0; j < kTo; ++j) {
      store(i * kTo + j, Combination<kMatrix, kTransposed>(j, halfway[i]));
    }
  }
}

HWY_INLINE Floats LoadPart(const float* from, std::int64_t count) {
  return count >= kLanes ? hn::LoadU(kFloats, from) : hn::LoadN(kFloats, from, count);
}

template <const auto& kMatrix>
HWY_FLATTEN void ToPoints(const Square& shared) {
  // A copy is known not to change when the output is written.
  const Square square = shared;
  const auto run = [&](std::int64_t channel, std::int64_t count) HWY_ATTR {
    Transform<kMatrix, false, std::size(kMatrix[0]), std::size(kMatrix)>(
        [&](int i) HWY_ATTR { return LoadPart(square.pixels[i] + channel, count); },
        [&](int i, Floats value) HWY_ATTR {
          hn::StoreU(value, kFloats, square.points + i * square.point_stride + channel);
        });
  };
  std::int64_t channel = 0;
  for (; channel + kLanes <= square.channels; channel += kLanes) run(channel, kLanes);
  if (channel < square.channels) run(channel, square.channels % kLanes);
}

template <const auto& kMatrix>
HWY_FLATTEN void FromPoints(const Square& shared) {
  const Square square = shared;
  const Floats lower = hn::Set(kFloats, square.finish.lower);
  const Floats upper = hn::Set(kFloats, square.finish.upper);
  const auto run = [&](std::int64_t channel, std::int64_t count) HWY_ATTR {
    const Floats bias =
        square.finish.bias ? LoadPart(square.finish.bias + channel, count) : hn::Zero(kFloats);
    Transform<kMatrix, true, std::size(kMatrix), std::size(kMatrix[0])>(
        [&](int i) HWY_ATTR {
          return hn::LoadU(kFloats, square.points + i * square.point_stride + channel);
        },
        [&](int i, Floats value) HWY_ATTR {
          value = hn::Add(value, bias);
          if (square.residuals)
            value = hn::Add(value, LoadPart(square.residuals[i] + channel, count));
          value = Clamp(value, lower, upper);
          float* const to = square.pixels[i] + channel;
          count == kLanes ? hn::StoreU(value, kFloats, to) : StoreFirst(kFloats, value, to, count);
        });
  };
  std::int64_t channel = 0;
  for (; channel + kLanes <= square.channels; channel += kLanes) run(channel, kLanes);
  if (channel < square.channels) run(channel, square.channels % kLanes);
}

template <int kSide, int kExtent, typename M = Matrices<kSide, kExtent>>
constexpr WinogradRoutines kRoutines = {kSide,
                                        std::ssize(M::kInput) * std::ssize(M::kInput),
                                        ToPoints<M::kInput>,
                                        ToPoints<M::kFilter>,
                                        ToPoints<M::kOutput>,
                                        FromPoints<M::kOutput>,
                                        FromPoints<M::kFilter>};

WinogradRoutines Routines(std::int64_t side, std::int64_t extent) {
  if (extent == 5) return kRoutines<2, 5>;
  return side == 2 ? kRoutines<2, 3> : kRoutines<4, 3>;
}

}  // namespace
}  // namespace sluice::cpu::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::cpu::dense {

HWY_EXPORT(Routines);

WinogradRoutines VectorWinogradRoutines(std::int64_t side, std::int64_t extent) {
  return HWY_DYNAMIC_DISPATCH(Routines)(side, extent);
}

}  // namespace sluice::cpu::dense
#endif
