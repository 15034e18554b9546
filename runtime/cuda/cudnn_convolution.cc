// cuDNN lists sizes as (batch, channels, spatial...) and (filters, channels, extents...), whatever
// the order in memory is.

#include "sluice/runtime/cuda/cudnn_convolution.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "sluice/runtime/cuda/stream.h"

namespace sluice::cuda {
namespace {

constexpr std::size_t kMostWorkspaceBytes = std::size_t{1} << 30U;
constexpr std::int64_t kLargestInt = std::numeric_limits<int>::max();
constexpr const char* kAction = "describe a convolution to cuDNN";

// A handle serves one thread at a time, so each queue has its own. Null if cuDNN does not support
// the GPU.
cudnnHandle_t HandleOf(Queue& queue) {
  if (queue.cudnn == nullptr) {
    cudnnHandle_t handle = nullptr;
    const cudnnStatus_t status = TheCudnn().cudnnCreate(&handle);
    if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED) return nullptr;
    Check(status, "start cuDNN");
    Check(TheCudnn().cudnnSetStream(handle, queue.stream), "give cuDNN a stream");
    queue.cudnn = handle;
  }
  return queue.cudnn;
}

template <typename T>
std::shared_ptr<T> Create(cudnnStatus_t (*create)(T**), cudnnStatus_t (*destroy)(T*)) {
  T* descriptor = nullptr;
  Check(create(&descriptor), kAction);
  return {descriptor, destroy};
}

// `first`, and then a member of each slide.
std::vector<int> Listed(const Numbers& first, const Slides& slides, std::int64_t Slide::* member) {
  std::vector<int> numbers(first.begin(), first.end());
  for (const Slide& slide : slides) numbers.push_back(static_cast<int>(slide.*member));
  return numbers;
}

// Null if the images are too large for cuDNN, which counts elements in an int.
std::shared_ptr<cudnnTensorStruct> DescribeImages(cudnnDataType_t type,
                                                  const std::vector<int>& sizes) {
  const Cudnn& cudnn = TheCudnn();
  std::vector<int> strides(sizes.size(), 1);
  std::int64_t count = sizes[1];
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    if (axis == 1) continue;
    strides[axis] = static_cast<int>(count);
    count *= sizes[axis];
    if (count > kLargestInt) return nullptr;
  }
  auto images = Create(cudnn.cudnnCreateTensorDescriptor, cudnn.cudnnDestroyTensorDescriptor);
  Check(cudnn.cudnnSetTensorNdDescriptor(images.get(), type, static_cast<int>(sizes.size()),
                                         sizes.data(), strides.data()),
        kAction);
  return images;
}

// An FFT would spread one NaN over a whole image.
bool IsFft(cudnnConvolutionFwdAlgo_t algorithm) {
  return algorithm == CUDNN_CONVOLUTION_FWD_ALGO_FFT ||
         algorithm == CUDNN_CONVOLUTION_FWD_ALGO_FFT_TILING;
}
bool IsFft(cudnnConvolutionBwdFilterAlgo_t algorithm) {
  return algorithm == CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT ||
         algorithm == CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT_TILING;
}

// Takes the first acceptable algorithm in the order of cuDNN's heuristic. Timing them would make
// the choice, and so the results' last bits, vary from process to process.
template <typename Candidate, typename Algorithm>
bool Choose(const auto& list, const auto& measure, cudnnMathType_t math, Algorithm& algorithm,
            std::size_t& bytes) {
  std::array<Candidate, 16> candidates{};
  int count = 0;
  if (list(static_cast<int>(candidates.size()), &count, candidates.data()) !=
      CUDNN_STATUS_SUCCESS) {
    return false;
  }
  // The list also ranks algorithms as they would be with other arithmetic, which says less.
  const std::span listed = std::span(candidates).first(count);
  std::ranges::stable_partition(listed, [&](const Candidate& one) { return one.mathType == math; });
  return std::ranges::any_of(listed, [&](const Candidate& candidate) {
    algorithm = candidate.algo;
    return candidate.status == CUDNN_STATUS_SUCCESS &&
           candidate.determinism == CUDNN_DETERMINISTIC && !IsFft(algorithm) &&
           measure(algorithm, &bytes) == CUDNN_STATUS_SUCCESS && bytes <= kMostWorkspaceBytes;
  });
}

}  // namespace

std::shared_ptr<const CudnnConvolution> CudnnConvolution::Plan(const Steps& steps,
                                                               Direction direction, Slides slides,
                                                               const Array& input,
                                                               const Array& filters) {
  if (!TheCudnn().problem.empty()) return nullptr;
  auto plan = std::make_shared<CudnnConvolution>();
  plan->direction_ = direction;
  plan->is_double_ = input.dtype == DType::kFloat64;
  if (!plan->Describe(std::move(slides), input, filters, steps.allow_tf32())) return nullptr;
  const std::shared_ptr<Queue> queue = steps.gpu().LeaseQueue();
  cudnnHandle_t handle = HandleOf(*queue);
  return handle != nullptr && plan->ChooseAlgorithm(handle) ? plan : nullptr;
}

bool CudnnConvolution::Describe(Slides slides, const Array& input, const Array& filters,
                                bool allow_tf32) {
  const auto is_huge = [](const Slide& slide) {
    return std::max({slide.input + 2 * slide.pad, slide.stride, slide.dilation}) > kLargestInt;
  };
  if (std::max(input.count(), filters.count()) > kLargestInt ||
      std::ranges::any_of(slides, is_huge)) {
    return false;
  }
  // cuDNN has no convolution over one axis.
  if (slides.size() == 1) slides.insert(slides.begin(), Slide());
  const Cudnn& cudnn = TheCudnn();
  const cudnnDataType_t type = is_double_ ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT;
  const std::int64_t batch = input.shape[0];
  const std::int64_t per_group = filters.shape.rbegin()[1];
  input_ = DescribeImages(type, Listed({batch, input.shape.back()}, slides, &Slide::input));
  output_ = DescribeImages(type, Listed({batch, filters.shape.back()}, slides, &Slide::output));

  const std::vector<int> sizes = Listed({filters.shape.back(), per_group}, slides, &Slide::extent);
  filters_ = Create(cudnn.cudnnCreateFilterDescriptor, cudnn.cudnnDestroyFilterDescriptor);
  Check(cudnn.cudnnSetFilterNdDescriptor(filters_.get(), type, CUDNN_TENSOR_NHWC,
                                         static_cast<int>(sizes.size()), sizes.data()),
        kAction);

  convolution_ =
      Create(cudnn.cudnnCreateConvolutionDescriptor, cudnn.cudnnDestroyConvolutionDescriptor);
  Check(cudnn.cudnnSetConvolutionNdDescriptor(
            convolution_.get(), static_cast<int>(slides.size()),
            Listed({}, slides, &Slide::pad).data(), Listed({}, slides, &Slide::stride).data(),
            Listed({}, slides, &Slide::dilation).data(), CUDNN_CROSS_CORRELATION, type),
        kAction);
  Check(cudnn.cudnnSetConvolutionGroupCount(convolution_.get(),
                                            static_cast<int>(input.shape.back() / per_group)),
        kAction);
  // The default allows TF32.
  math_ = allow_tf32 || is_double_ ? CUDNN_DEFAULT_MATH : CUDNN_FMA_MATH;
  Check(cudnn.cudnnSetConvolutionMathType(convolution_.get(), math_), kAction);
  return input_ && output_;
}

bool CudnnConvolution::ChooseAlgorithm(cudnnHandle_t handle) {
  const Cudnn& cudnn = TheCudnn();
  if (direction_ == kForward) {
    const auto on_operands = [&](auto function) {
      return std::bind_front(function, handle, input_.get(), filters_.get(), convolution_.get(),
                             output_.get());
    };
    return Choose<cudnnConvolutionFwdAlgoPerf_t>(
        on_operands(cudnn.cudnnGetConvolutionForwardAlgorithm_v7),
        on_operands(cudnn.cudnnGetConvolutionForwardWorkspaceSize), math_, forward_,
        workspace_bytes_);
  }
  const auto on_operands = [&](auto function) {
    return std::bind_front(function, handle, input_.get(), output_.get(), convolution_.get(),
                           filters_.get());
  };
  return Choose<cudnnConvolutionBwdFilterAlgoPerf_t>(
      on_operands(cudnn.cudnnGetConvolutionBackwardFilterAlgorithm_v7),
      on_operands(cudnn.cudnnGetConvolutionBackwardFilterWorkspaceSize), math_, backward_,
      workspace_bytes_);
}

void CudnnConvolution::Add(Steps& steps, Address input, Address filters, Address output) const {
  const Address workspace = workspace_bytes_ > 0 ? steps.Scratch(workspace_bytes_) : Address();
  steps.Keep(shared_from_this());
  steps.Add([=, this](const internal::Memory& memory) {
    constexpr std::array<float, 2> kFloatScales = {0, 1};
    constexpr std::array<double, 2> kDoubleScales = {0, 1};
    const auto scale = [&](int value) -> const void* {
      if (is_double_) return &kDoubleScales[value];
      return &kFloatScales[value];
    };
    cudnnHandle_t handle = HandleOf(QueueOf(memory));
    if (direction_ == kForward) {
      Check(TheCudnn().cudnnConvolutionForward(
                handle, scale(1), input_.get(), input.In(memory), filters_.get(),
                filters.In(memory), convolution_.get(), forward_, workspace.In(memory),
                workspace_bytes_, scale(0), output_.get(), output.In(memory)),
            "convolve with cuDNN");
    } else {
      Check(TheCudnn().cudnnConvolutionBackwardFilter(
                handle, scale(1), input_.get(), input.In(memory), output_.get(), output.In(memory),
                convolution_.get(), backward_, workspace.In(memory), workspace_bytes_, scale(0),
                filters_.get(), filters.In(memory)),
            "compute a filter's gradient with cuDNN");
    }
  });
}

}  // namespace sluice::cuda
