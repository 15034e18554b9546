#ifndef SLUICE_RUNTIME_CUDA_CUDNN_CONVOLUTION_H_
#define SLUICE_RUNTIME_CUDA_CUDNN_CONVOLUTION_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "sluice/runtime/cuda/libraries.h"
#include "sluice/runtime/cuda/steps.h"
#include "sluice/runtime/cuda/windows.h"

namespace sluice::cuda {

// A convolution that cuDNN has a deterministic algorithm for. Its images are dense, with channels
// last, and its filters are a dense (filters, extents..., channels / groups). All are aligned
// to 16.
class CudnnConvolution : public std::enable_shared_from_this<CudnnConvolution> {
 public:
  enum Direction : std::uint8_t { kForward, kFilterGradient };

  // Null if cuDNN is missing or does not take the case. Only the dtypes and channels of the arrays
  // matter, and the batch of `input`. The slides must be those that equal padding at both ends
  // gives.
  static std::shared_ptr<const CudnnConvolution> Plan(const Steps& steps, Direction direction,
                                                      Slides slides, const Array& input,
                                                      const Array& filters);

  // kForward writes `output`; kFilterGradient reads the gradient there, and writes `filters`.
  void Add(Steps& steps, Address input, Address filters, Address output) const;

 private:
  bool Describe(Slides slides, const Array& input, const Array& filters, bool allow_tf32);
  bool ChooseAlgorithm(cudnnHandle_t handle);

  Direction direction_ = kForward;
  bool is_double_ = false;
  cudnnMathType_t math_ = CUDNN_FMA_MATH;
  std::shared_ptr<cudnnTensorStruct> input_;
  std::shared_ptr<cudnnFilterStruct> filters_;
  std::shared_ptr<cudnnConvolutionStruct> convolution_;
  std::shared_ptr<cudnnTensorStruct> output_;
  cudnnConvolutionFwdAlgo_t forward_{};
  cudnnConvolutionBwdFilterAlgo_t backward_{};
  std::size_t workspace_bytes_ = 0;
};

}  // namespace sluice::cuda

#endif  // SLUICE_RUNTIME_CUDA_CUDNN_CONVOLUTION_H_
