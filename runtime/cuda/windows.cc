#include "sluice/runtime/cuda/windows.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "sluice/runtime/cuda/cudnn_convolution.h"
#include "sluice/runtime/cuda/gpu.h"
#include "sluice/runtime/cuda/loops.h"
#include "sluice/runtime/cuda/matmul.h"

namespace sluice::cuda {
namespace {

using ir::prim::Pooling;
using ir::prim::Term;

// The structs of these names in kernels/contractions.cuh.
Numbers Windows(Slides slides) {
  slides.insert(slides.begin(), 3 - slides.size(), Slide());
  Numbers fields;
  for (const auto& [input, output, extent, stride, dilation, pad] : slides) {
    fields.insert(fields.end(), {input, output, extent, stride, dilation, pad});
  }
  return fields;
}

// A bound on the indices into two arrays, and on the positions of windows.
std::int64_t Reach(const Slides& slides, const Array& a, const Array& b) {
  std::int64_t reach = std::max(a.count(), b.count());
  for (const Slide& slide : slides) reach = std::max(reach, slide.covered());
  return reach;
}

Numbers Channels(const Array& input, const Array& filters) {
  const std::int64_t per_group = filters.shape.rbegin()[1];
  const std::int64_t groups = per_group == 0 ? 1 : input.shape.back() / per_group;
  return {input.shape.back(), filters.shape.back(), per_group, filters.shape.back() / groups};
}

// Whether each output pixel sees just the input pixel at its place, in all channels.
bool IsPointwise(const Slides& slides, const Array& input, const Array& filters) {
  return input.shape.back() == filters.shape.rbegin()[1] &&
         std::ranges::all_of(slides, [](const Slide& slide) {
           return slide.extent == 1 && slide.stride == 1 && slide.pad == 0 &&
                  slide.input == slide.output;
         });
}

// The dense `array` with a row for each index along all axes but the last.
Array AsMatrix(const Array& array) {
  const std::int64_t rows = Product(std::span(array.shape).first(array.shape.size() - 1));
  return {array.dtype, array.start, {rows, array.shape.back()}};
}

Array Transposed(Array matrix) {
  std::ranges::reverse(matrix.shape);
  std::ranges::reverse(matrix.strides);
  return matrix;
}

// A depthwise convolution is bound by memory, and the plain kernel saves it a pass for the
// epilogue.
bool SuitsCudnn(const Array& input, const Array& filters) {
  const bool is_depthwise = filters.shape.rbegin()[1] == 1 && input.shape.back() > 1;
  return kFloats.contains(input.dtype) && input.count() > 0 && filters.count() > 0 && !is_depthwise;
}

// cuDNN pads both ends alike. If that does not give these windows, gives them on a padded copy.
std::optional<Slides> SlidesAfterPadding(Slides slides) {
  const auto is_symmetric = [](const Slide& slide) {
    const std::int64_t spare = slide.input + 2 * slide.pad - slide.covered();
    return slide.pad >= 0 && spare >= 0 && spare < slide.stride;
  };
  if (std::ranges::all_of(slides, is_symmetric)) return std::nullopt;
  for (Slide& slide : slides) {
    slide.input = slide.covered();
    slide.pad = 0;
  }
  return slides;
}

Array Aligned(Steps& steps, const Array& array) {
  return array.start.alignment() == 16 ? array : DenseCopy(steps, array);
}

// The input as cuDNN is to read it, given what SlidesAfterPadding() said.
Address InputFor(Steps& steps, const Array& input, const Slides& slides,
                 const std::optional<Slides>& padded) {
  if (!padded) return Aligned(steps, input).start;
  Numbers shape = input.shape;
  Slides copies;
  for (const Slide& slide : slides) {
    copies.push_back({.input = slide.input, .output = slide.covered(), .pad = slide.pad});
    shape[copies.size()] = slide.covered();
  }
  const Array copy = steps.Scratch(input.dtype, shape);
  steps.Call("Pad", {TypeName(input.dtype)},
             {input.start, copy.start, copy.count(), shape.back(), Windows(copies)}, copy.count(),
             input.count());
  return copy.start;
}

}  // namespace

Slides BindSlides(const std::vector<ir::prim::Slide>& slides, const ir::SizeValues& sizes,
                  const Numbers& input, const Numbers& output) {
  Slides bound;
  for (const ir::prim::Slide& slide : slides) {
    const std::size_t axis = bound.size() + 1;
    bound.push_back({input[axis], output[axis], sizes(slide.extent), slide.stride, slide.dilation,
                     sizes(slide.pad)});
  }
  return bound;
}

std::shared_ptr<const Tensor> FilterCache::Get(const Array& filters, internal::MemorySpace& space) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<const Tensor>& entry =
      entries_[{filters.constant.get(), filters.start.offset, filters.shape}];
  if (auto known = entry.lock()) return known;

  const std::int64_t columns = filters.shape.back();
  const std::int64_t rows = filters.count() / columns;
  const std::size_t size = SizeOf(filters.dtype);
  Tensor transposed = Tensor::Uninitialized(filters.dtype, {columns, rows});
  auto* const to = static_cast<std::byte*>(transposed.mutable_data());
  const auto* from = static_cast<const std::byte*>(filters.constant->data()) + filters.start.offset;
  for (std::int64_t i = 0; i < rows * columns; ++i, from += size) {
    std::memcpy(to + (i % columns * rows + i / columns) * size, from, size);
  }
  const auto both = std::make_shared<std::pair<Tensor, std::shared_ptr<const Tensor>>>(
      transposed.In(&space), filters.constant);
  std::shared_ptr<const Tensor> uploaded(both, &both->first);
  entry = uploaded;
  return uploaded;
}

void AddConvolution(Steps& steps, const Slides& slides, const Array& input, const Array& filters,
                    const Array& output, const Epilogue& epilogue, FilterCache& cache) {
  if (IsPointwise(slides, input, filters)) {
    AddMatmul(steps, AsMatrix(input), AsMatrix(filters), AsMatrix(output), epilogue);
    return;
  }
  const std::optional<Slides> padded = SlidesAfterPadding(slides);
  const auto cudnn = SuitsCudnn(input, filters)
                         ? CudnnConvolution::Plan(steps, CudnnConvolution::kForward,
                                                  padded.value_or(slides), input, filters)
                         : nullptr;
  if (!cudnn) {
    steps.Call("Convolve", {TypeName(output.dtype)},
               epilogue.After({input.start, filters.start, output.start, output.count(),
                               Channels(input, filters), Windows(slides)}),
               output.count(), Reach(slides, input, filters));
    return;
  }
  Address weights;
  if (filters.constant) {
    const auto uploaded = cache.Get(filters, steps.gpu());
    weights.offset = reinterpret_cast<std::intptr_t>(uploaded->address());
    steps.Keep(uploaded);
  } else {
    weights = DenseCopy(steps, Transposed(AsMatrix(filters))).start;
  }
  cudnn->Add(steps, InputFor(steps, input, slides, padded), weights, output.start);
  // cuDNN's own fused ReLU turns NaN into a number.
  epilogue.Apply(steps, output);
}

void AddFilterGradient(Steps& steps, const Slides& slides, const Array& input,
                       const Array& gradient, const Array& output) {
  if (IsPointwise(slides, input, output)) {
    AddMatmul(steps, Transposed(AsMatrix(input)), AsMatrix(gradient), AsMatrix(output), {{}, {}});
    return;
  }
  const std::optional<Slides> padded = SlidesAfterPadding(slides);
  const auto cudnn = SuitsCudnn(input, output) && gradient.count() > 0
                         ? CudnnConvolution::Plan(steps, CudnnConvolution::kFilterGradient,
                                                  padded.value_or(slides), input, output)
                         : nullptr;
  if (cudnn) {
    const Array by_filter = Transposed(AsMatrix(output));
    const Array result = steps.Scratch(output.dtype, by_filter.shape);
    const Address source = InputFor(steps, input, slides, padded);
    cudnn->Add(steps, source, result.start, Aligned(steps, gradient).start);
    AddCopy(steps, result, by_filter);
    return;
  }
  constexpr std::int64_t kEnoughThreads = 1 << 18;
  constexpr std::int64_t kFewestPixels = 32;
  const std::int64_t weights = output.count();
  const std::int64_t pixels = AsMatrix(gradient).shape[0];
  const std::int64_t parts =
      std::max<std::int64_t>(std::min(kEnoughThreads / weights, pixels / kFewestPixels), 1);
  const Array sums = steps.Scratch(output.dtype, {parts, weights});
  steps.Call("FilterGradient", {TypeName(output.dtype)},
             {input.start, gradient.start, sums.start, weights, parts, pixels,
              Channels(input, output), Windows(slides)},
             sums.count(), Reach(slides, input, gradient));
  AddLoop(steps, {.shape = {weights, parts},
                  .row_axes = 1,
                  .terms = {{Term::kLoad, {}, output.dtype, {0}},
                            {Term::kReduce, ir::ScalarOp::kAdd, output.dtype, {0}}},
                  .stores = {1},
                  .arrays = {Transposed(sums), {output.dtype, output.start, {weights}}}});
}

void AddPooling(Steps& steps, Pooling::Kind kind, const Slides& slides, const Array& input,
                const Array& output) {
  steps.Call("Pool", {TypeName(output.dtype), kind == Pooling::kMax ? "true" : "false"},
             {input.start, output.start, output.count(), output.shape.back(), Windows(slides)},
             output.count(), Reach(slides, input, output));
}

void AddPoolingGradient(Steps& steps, Pooling::Kind kind, const Slides& slides,
                        const Array& gradient, const Array& input, const Array& output) {
  steps.Call("PoolGradient", {TypeName(output.dtype), kind == Pooling::kMax ? "true" : "false"},
             {gradient.start, input.start, output.start, output.count(), output.shape.back(),
              Windows(slides)},
             output.count(), Reach(slides, gradient, output));
}

}  // namespace sluice::cuda
