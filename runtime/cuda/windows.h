// Convolution, pooling and their gradients. Operands are as the primitives define them.

#ifndef SLUICE_RUNTIME_CUDA_WINDOWS_H_
#define SLUICE_RUNTIME_CUDA_WINDOWS_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <vector>

#include "sluice/ops/primitives/primitives.h"
#include "sluice/runtime/cuda/epilogue.h"
#include "sluice/runtime/cuda/steps.h"

namespace sluice::cuda {

// A prim::Slide at fixed sizes, with the sizes of the input and the output along its axis.
struct Slide {
  std::int64_t input = 1;
  std::int64_t output = 1;
  std::int64_t extent = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t pad = 0;

  // The length of input, padding included, that all the windows cover.
  std::int64_t covered() const { return (output - 1) * stride + (extent - 1) * dilation + 1; }
};
using Slides = std::vector<Slide>;

// `input` and `output` are the shapes of the forward operation's.
Slides BindSlides(const std::vector<ir::prim::Slide>& slides, const ir::SizeValues& sizes,
                  const Numbers& input, const Numbers& output);

// Constant filters in the order that cuDNN wants, shared for as long as any kernel uses them. Safe
// to use from several threads.
class FilterCache {
 public:
  std::shared_ptr<const Tensor> Get(const Array& filters, internal::MemorySpace& space);

 private:
  // An entry keeps its constant alive, so no other can have that address.
  using Key = std::tuple<const Tensor*, std::int64_t, Numbers>;

  std::mutex mutex_;
  std::map<Key, std::weak_ptr<const Tensor>> entries_;
};

void AddConvolution(Steps& steps, const Slides& slides, const Array& input, const Array& filters,
                    const Array& output, const Epilogue& epilogue, FilterCache& cache);
void AddFilterGradient(Steps& steps, const Slides& slides, const Array& input,
                       const Array& gradient, const Array& output);
void AddPooling(Steps& steps, ir::prim::Pooling::Kind kind, const Slides& slides,
                const Array& input, const Array& output);
// `input` matters only for kMax.
void AddPoolingGradient(Steps& steps, ir::prim::Pooling::Kind kind, const Slides& slides,
                        const Array& gradient, const Array& input, const Array& output);

}  // namespace sluice::cuda

#endif  // SLUICE_RUNTIME_CUDA_WINDOWS_H_
