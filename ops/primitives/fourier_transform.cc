#include "sluice/ops/primitives/fourier_transform.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numbers>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/contractions.h"
#include "sluice/ops/primitives/layout.h"

namespace sluice::ir {
namespace {

// Up to these lengths, of any number and of a prime, one product is the fastest.
constexpr std::int64_t kShort = 64;
constexpr std::int64_t kShortPrime = 256;
// The tables grow with the length, and a plan holds them as constants.
constexpr std::int64_t kLongest = std::int64_t{1} << 26;

Parts Each(const Parts& x, const std::function<Value(const Value&)>& change) {
  return {change(x.real), x.imag ? std::optional(change(*x.imag)) : std::nullopt};
}

// The complex product, from a product of real parts.
Parts Times(const Parts& a, const Parts& b, Value (*times)(const Value&, const Value&)) {
  const Value real = times(a.real, b.real);
  const Value imag = times(a.real, b.Imag());
  if (!a.imag) return {real, imag};
  return {real - times(*a.imag, b.Imag()), imag + times(*a.imag, b.real)};
}

Parts operator*(const Parts& a, const Parts& b) {
  return Times(a, b, [](const Value& x, const Value& y) { return x * y; });
}

// The matrix of e^(-2 pi i turn(row, column) / period), with the dtype of `like`.
Parts Roots(const Value& like, std::int64_t rows, std::int64_t columns, std::int64_t period,
            std::int64_t (*turn)(std::int64_t, std::int64_t)) {
  const auto table = [&](double (*part)(double)) {
    // It is a tensor from the start, so that it counts against the Session's memory limit.
    Tensor parts = Tensor::Uninitialized(DType::kFloat64, {rows, columns});
    for (std::int64_t i = 0; double& value : parts.mutable_values<double>()) {
      value = part(-2 * std::numbers::pi *
                   static_cast<double>(turn(i / columns, i % columns) % period) /
                   static_cast<double>(period));
      ++i;
    }
    return like.builder->Constant(parts.ConvertedTo(like.dtype()));
  };
  return {table([](double angle) { return std::cos(angle); }),
          table([](double angle) { return std::sin(angle); })};
}

std::int64_t RowTimesColumn(std::int64_t row, std::int64_t column) { return row * column; }

// A factor to split off: the largest short one, or else the least. It is `n` for a prime.
std::int64_t FactorOf(std::int64_t n) {
  for (std::int64_t factor = kShort / 2; factor > 1; --factor) {
    if (n % factor == 0) return factor;
  }
  for (std::int64_t factor = kShort / 2; factor * factor <= n; ++factor) {
    if (n % factor == 0) return factor;
  }
  return n;
}

Parts Forward(const Parts& x, std::int64_t n);

// Exchanging the parts before and after a transform makes it turn the other way.
Parts Swapped(const Parts& x) { return {x.Imag(), x.real}; }

// Bluestein's form: jk = (j^2 + k^2 - (k - j)^2) / 2 makes the transform a convolution, and that
// can be padded to a power of two.
Parts ByConvolution(const Parts& x, std::int64_t n) {
  const auto length =
      static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>((2 * n) - 1)));
  const Parts chirp =
      Roots(x.real, 1, n, 2 * n, [](std::int64_t /*row*/, std::int64_t k) { return k * k; });
  const auto padded = [&](const Value& part, bool wraps) {
    const Sizes shape = {part.size(0), length};
    std::vector<Piece> pieces = {
        {BroadcastTo(part.builder->Scalar(part.dtype(), 0), shape), {0, 0}}, {part, {0, 0}}};
    if (wraps) pieces.push_back({Narrow(part, 1, n - 1, n - 1, -1), {0, length - n + 1}});
    return Assemble(shape, pieces);
  };
  const Parts signal = Each(x * chirp, [&](const Value& part) { return padded(part, false); });
  const Parts filter = Each({chirp.real, -chirp.Imag()},
                            [&](const Value& part) { return padded(part / length, true); });
  const Parts sums =
      Swapped(Forward(Swapped(Forward(signal, length) * Forward(filter, length)), length));
  return Each(sums, [&](const Value& part) { return Narrow(part, 1, 0, n); }) * chirp;
}

// The transform of each row of a (rows, n) matrix. Cooley and Tukey's step sees a row as a matrix
// itself, and transforms its columns and then its rows.
Parts Forward(const Parts& x, std::int64_t n) {
  const std::int64_t height = FactorOf(n);
  if (n <= kShort || (height == n && n <= kShortPrime))
    return Times(x, Roots(x.real, n, n, n, RowTimesColumn), Matmul);
  if (height == n) return ByConvolution(x, n);
  const std::int64_t width = n / height;
  const Size rows = x.real.size(0);
  const auto turned = [&](const Parts& z, std::int64_t down, std::int64_t across,
                          const Sizes& shape) {
    return Each(z, [&](const Value& part) {
      return Reshape(Transpose(Reshape(part, {rows, down, across}), {0, 2, 1}), shape);
    });
  };
  const Parts columns = Forward(turned(x, height, width, {rows * width, height}), height);
  const Parts twisted = turned(columns, width, height, {rows, height, width}) *
                        Roots(x.real, height, width, n, RowTimesColumn);
  const Parts done = Forward(
      Each(twisted, [&](const Value& part) { return Reshape(part, {rows * height, width}); }),
      width);
  return turned(done, height, width, {rows, n});
}

}  // namespace

Value Parts::Imag() const {
  return imag ? *imag : BroadcastTo(real.builder->Scalar(real.dtype(), 0), real.shape());
}

Parts FourierTransform(const Parts& x, bool inverse) {
  Builder& builder = *x.real.builder;
  const std::int64_t n = builder.Known(x.real.size(-1));
  if (n > kLongest)
    throw internal::InvalidArgument(
        "a Fourier transform has at most 2^26 points along an axis, not ", n);
  if (n <= 1) return x;
  Sizes shape = x.real.shape();
  shape.back() = n;
  // Adding a node makes no tables, since no memory limit applies there.
  if (builder.is_for_shapes()) {
    const Value part = builder.Parameter({x.real.dtype(), shape});
    return {part, part};
  }
  const Size rows = Product({shape.begin(), shape.end() - 1});
  const Parts flat = Each(x, [&](const Value& part) { return Reshape(part, {rows, n}); });
  const Parts result = inverse ? Swapped(Forward(Swapped(flat), n)) : Forward(flat, n);
  return Each(result, [&](const Value& part) { return Reshape(part, shape); });
}

}  // namespace sluice::ir
