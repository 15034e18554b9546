#include "sluice/ops/primitives/window_gradients.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/contractions.h"
#include "sluice/ops/primitives/layout.h"

namespace sluice::ir {
namespace {

using prim::Slide;

Piece Background(const Value& scalar, const Sizes& shape) {
  return {BroadcastTo(scalar, shape), Sizes(shape.size(), 0)};
}

// The windows over `x`, as (batch, positions..., extents..., channels), with `fill` for padding.
Value Windows(const Value& x, const std::vector<Slide>& slides, const Sizes& positions,
              const Value& fill) {
  Sizes shape = x.shape();
  Piece inside{x, Sizes(x.rank(), 0)};
  for (int i = 0; i < std::ssize(slides); ++i) {
    const auto& [extent, stride, dilation, pad] = slides[i];
    inside.starts[i + 1] = pad;
    shape[i + 1] =
        Max(pad + shape[i + 1], ((positions[i] - 1) * stride) + ((extent - 1) * dilation) + 1);
  }
  Value windows = shape == x.shape() ? x : Assemble(shape, {Background(fill, shape), inside});
  View& view = windows.view;
  for (int i = 0; i < std::ssize(slides); ++i) {
    const Size step = view.strides[i + 1];
    view.shape[i + 1] = positions[i];
    view.strides[i + 1] = step * slides[i].stride;
    view.shape.insert(view.shape.end() - 1, slides[i].extent);
    view.strides.insert(view.strides.end() - 1, step * slides[i].dilation);
  }
  return windows;
}

// `images`, which has a value for each window, broadcast against Windows().
Value ForEachTap(Value images) {
  for (int left = images.rank() - 2; left > 0; --left)
    images = InsertAxis(images, images.rank() - 1);
  return images;
}

// The inputs whose places are equal modulo the stride meet the same taps, so the gradient of each
// such phase is a convolution of stride 1.
struct Phase {
  Value gradient;
  Value filters;
  std::vector<Slide> slides;
  Sizes starts = {0};
  Sizes counts;
};

// Appends the parts of `whole` along the next axis, of `size` inputs, that meet any tap. Returns
// whether they cover it.
bool Split(const Phase& whole, const Slide& slide, Size size, std::vector<Phase>& parts) {
  const int axis = static_cast<int>(whole.slides.size());
  const std::int64_t common = std::gcd(slide.stride, slide.dilation);
  const std::int64_t period = slide.stride / common;
  const std::int64_t dilation = slide.dilation / common;
  const std::int64_t count =
      period == 1 ? 1 : std::min(period, whole.filters.builder->Known(slide.extent));
  for (std::int64_t first = 0; first < count; ++first) {
    const Size taps = CeilDiv(slide.extent - first, period);
    const Size last = first + ((taps - 1) * period);
    const Size start = FloorMod((first * slide.dilation) - slide.pad, slide.stride);
    const Size pad = FloorDiv((last * slide.dilation) - slide.pad - start, slide.stride);
    const Size windows = whole.gradient.size(axis + 1);
    const Size skipped = pad.min() >= 0 ? 0 : Min(Max(0 - pad, 0), windows);

    Phase& part = parts.emplace_back(whole);
    part.gradient = Narrow(whole.gradient, axis + 1, skipped, windows - skipped);
    part.filters = Narrow(whole.filters, axis, last, taps, -period);
    part.slides.push_back({.extent = taps, .dilation = dilation, .pad = Max(pad, 0)});
    part.starts.push_back(start);
    part.counts.push_back(Max(CeilDiv(size - start, slide.stride), 0));
  }
  return count == slide.stride;
}

// Filters that lead from the outputs of each group back to its inputs.
Value Reversed(const Value& filters, Size groups) {
  const int rank = filters.rank();
  const Size inputs = filters.size(-2);
  const Size outputs = FloorDiv(filters.size(-1), groups);
  Sizes shape = filters.shape();
  shape.back() = groups;
  shape.push_back(outputs);
  std::vector<int> order = AllAxes(rank + 1);
  std::swap(order[rank - 2], order[rank]);
  Value grouped = InsertAxis(filters, rank - 1);
  grouped.view.strides[rank - 1] = outputs * filters.view.strides.back();
  grouped.view.shape = shape;
  shape.resize(rank - 2);
  shape.insert(shape.end(), {outputs, groups * inputs});
  return Reshape(Dense(Transpose(grouped, order)), shape);
}

}  // namespace

Value InputGradient(const Sizes& shape, const Value& filters, const Value& gradient,
                    const std::vector<Slide>& slides) {
  const Size groups =
      shape.back() == filters.size(-2) ? 1 : FloorDiv(shape.back(), filters.size(-2));
  std::vector<Phase> phases = {{Dense(Widen(gradient)), Widen(filters)}};
  Sizes steps = {1};
  bool is_covered = true;
  for (int i = 0; i < std::ssize(slides); ++i) {
    for (const Phase& phase : std::exchange(phases, {})) {
      is_covered &= Split(phase, slides[i], shape[i + 1], phases);
    }
    steps.emplace_back(slides[i].stride);
  }
  steps.emplace_back(1);

  std::vector<Piece> pieces;
  if (!is_covered) {
    pieces.push_back(Background(gradient.builder->Scalar(phases[0].gradient.dtype(), 0), shape));
  }
  for (Phase& phase : phases) {
    phase.starts.emplace_back(0);
    pieces.push_back(
        {Convolve(phase.gradient, Reversed(phase.filters, groups), phase.slides, phase.counts),
         phase.starts, steps});
  }
  const bool is_whole = pieces.size() == 1 && pieces[0].value.shape() == shape;
  return Cast(is_whole ? pieces[0].value : Assemble(shape, pieces), gradient.dtype());
}

Value FilterGradient(const Value& x, const Sizes& shape, const Value& gradient,
                     const std::vector<Slide>& slides) {
  const Value images = Dense(WithChannelForEachFilter(Widen(x), shape));
  const Value slopes = Dense(Widen(gradient));
  return Cast(
      x.builder->Emit(prim::FilterGradient{slides}, {images, slopes}, {{images.dtype(), shape}})[0],
      x.dtype());
}

Value PoolGradient(prim::Pooling::Kind kind, const Value& x, const Value& gradient,
                   const std::vector<Slide>& slides) {
  Values inputs = {Dense(Widen(gradient))};
  if (kind == prim::Pooling::kMax) inputs.push_back(Dense(Cast(x, inputs[0].dtype())));
  return Cast(gradient.builder->Emit(prim::PoolingGradient{kind, slides}, inputs,
                                     {{inputs[0].dtype(), x.shape()}})[0],
              gradient.dtype());
}

Value AtLargest(const Value& x, const Value& values, const std::vector<Slide>& slides,
                const Sizes& positions) {
  Builder& builder = *x.builder;
  const auto windows = [&](const Value& images, const Value& fill) {
    return Windows(images, slides, positions, fill);
  };
  const Value wide = Widen(x);
  const Value zero = builder.Scalar(wide.dtype(), 0);
  const Value largest = Pool(prim::Pooling::kMax, wide, slides, positions);
  std::vector<int> taps(slides.size());
  std::iota(taps.begin(), taps.end(), x.rank() - 1);

  Sizes plane = x.shape();
  plane.front() = plane.back() = 1;
  const Value nowhere = builder.FromSizes(DType::kInt64, {}, {Product(plane)});
  const Value places =
      windows(Reshape(builder.Iota(DType::kInt64, Product(plane)), plane), nowhere);
  const Value candidates = windows(wide, zero);
  const Value wins = Equal(candidates, ForEachTap(largest)) | !Equal(candidates, candidates);
  const Value first = Reduce(ScalarOp::kMin, Select(wins, places, nowhere), taps);
  const Value picked = Select(Equal(places, first), windows(Widen(values), zero), zero);
  return Cast(Reshape(Reduce(ScalarOp::kAdd, picked, taps), largest.shape()), values.dtype());
}

}  // namespace sluice::ir
