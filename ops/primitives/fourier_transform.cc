#include "sluice/ops/primitives/fourier_transform.h"

#include <bit>
#include <complex>
#include <cstdint>
#include <functional>
#include <numbers>
#include <optional>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"

namespace sluice::ir {
namespace {

// A step takes time in proportion to its radix.
constexpr std::int64_t kLargestRadix = 256;
// Longer rows would not fit the cache several at a time, and there may be too few for the threads.
constexpr std::int64_t kLongestRow = 4096;
// The tables grow with the length, and a plan holds them as constants.
constexpr std::int64_t kLongest = std::int64_t{1} << 26;

// The vector of e^(-2 pi i turn(k) / period) for k below `count`, with the dtype of `like`.
Value Roots(const Value& like, std::int64_t count, std::int64_t period,
            const std::function<std::int64_t(std::int64_t)>& turn) {
  // It is a tensor from the start, so that it counts against the Session's memory limit.
  Tensor roots = Tensor::Uninitialized(DType::kComplex128, {count});
  for (std::int64_t k = 0; auto& root : roots.mutable_values<std::complex<double>>()) {
    root = std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(turn(k++) % period) /
                               static_cast<double>(period));
  }
  return like.builder->Constant(roots.ConvertedTo(like.dtype()));
}

// Nothing if a prime factor is too large.
std::optional<prim::Fourier> StepsFor(std::int64_t n) {
  prim::Fourier steps;
  for (; n % 4 == 0; n /= 4) steps.radices.push_back(4);
  for (std::int64_t radix = 2; radix <= kLargestRadix; ++radix) {
    for (; n % radix == 0; n /= radix) steps.radices.push_back(radix);
  }
  return n == 1 ? std::optional(steps) : std::nullopt;
}

Value OfRows(const Value& x, std::int64_t n, bool inverse);

// Bluestein's form: jk = (j^2 + k^2 - (k - j)^2) / 2 makes the transform a convolution, and that
// can be padded to a power of two.
Value ByConvolution(const Value& x, std::int64_t n, bool inverse) {
  const auto length =
      static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>((2 * n) - 1)));
  const auto chirp = [&](bool backwards) {
    return InsertAxis(Roots(x, n, backwards ? -2 * n : 2 * n, [](std::int64_t k) { return k * k; }),
                      0);
  };
  const auto spectrum = [&](const Value& part, bool wraps) {
    const Sizes shape = {part.size(0), length};
    std::vector<Piece> pieces = {
        {BroadcastTo(part.builder->Scalar(part.dtype(), 0), shape), {0, 0}}, {part, {0, 0}}};
    if (wraps) pieces.push_back({Narrow(part, 1, n - 1, n - 1, -1), {0, length - n + 1}});
    return OfRows(Assemble(shape, pieces), length, /*inverse=*/false);
  };
  const Value turns = chirp(inverse);
  const Value filter =
      spectrum(chirp(!inverse) * (1.0 / static_cast<double>(length)), /*wraps=*/true);
  const Value sums =
      OfRows(spectrum(x * turns, /*wraps=*/false) * filter, length, /*inverse=*/true);
  return Narrow(sums, 1, 0, n) * turns;
}

// Cooley and Tukey's form sees a row as a matrix, and transforms its columns and then its rows.
Value AsMatrices(const Value& x, std::int64_t height, std::int64_t width, bool inverse) {
  const Size rows = x.size(0);
  const std::int64_t n = height * width;
  const auto turned = [&](const Value& z, std::int64_t down, std::int64_t across) {
    return Dense(Transpose(Reshape(z, {rows, down, across}), {0, 2, 1}));
  };
  const Value columns =
      OfRows(Reshape(turned(x, height, width), {rows * width, height}), height, inverse);
  const Value turns =
      Roots(x, n, inverse ? -n : n, [&](std::int64_t k) { return k / width * (k % width); });
  const Value twisted = turned(columns, width, height) * Reshape(turns, {height, width});
  const Value done = OfRows(Reshape(twisted, {rows * height, width}), width, inverse);
  return Reshape(turned(done, height, width), {rows, n});
}

Value OfRows(const Value& x, std::int64_t n, bool inverse) {
  const std::optional<prim::Fourier> steps = StepsFor(n);
  if (!steps) return ByConvolution(x, n, inverse);
  if (n > kLongestRow) {
    std::int64_t height = 1;
    for (const std::int64_t radix : steps->radices)
      height *= height * radix <= n / height / radix ? radix : 1;
    return AsMatrices(x, height, n / height, inverse);
  }
  return x.builder->Emit(*steps, {Dense(x), Roots(x, n, inverse ? -n : n, std::identity())},
                         {{x.dtype(), x.shape()}})[0];
}

}  // namespace

Value FourierTransform(const Value& x, bool inverse) {
  Builder& builder = *x.builder;
  const std::int64_t n = builder.Known(x.size(-1));
  if (n > kLongest)
    throw internal::InvalidArgument(
        "a Fourier transform has at most 2^26 points along an axis, not ", n);
  if (n <= 1) return x;
  Sizes shape = x.shape();
  shape.back() = n;
  // Adding a node makes no tables, since no memory limit applies there.
  if (builder.is_for_shapes()) return builder.Parameter({x.dtype(), shape});
  const Size rows = Product({shape.begin(), shape.end() - 1});
  return Reshape(OfRows(Reshape(x, {rows, n}), n, inverse), shape);
}

}  // namespace sluice::ir
