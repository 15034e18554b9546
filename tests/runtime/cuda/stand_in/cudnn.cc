// cuDNN's convolution and its gradient for the filters, from the descriptors alone.

#include <cudnn.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <type_traits>
#include <vector>

#include "sluice/tests/runtime/cuda/stand_in/machine.h"

using stand_in::Require;
using Index = std::int64_t;
using Sizes = std::vector<int>;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
struct cudnnContext {
  int device;
  cudaStream_t stream = nullptr;
};
struct cudnnTensorStruct {
  cudnnDataType_t type;
  Sizes sizes, strides;
};
struct cudnnFilterStruct : cudnnTensorStruct {};
struct cudnnConvolutionStruct {
  Sizes pads, strides, dilations;
  cudnnDataType_t type;
  int groups = 1;
  cudnnMathType_t math = CUDNN_DEFAULT_MATH;
};

namespace {

constexpr std::size_t kWorkspaceBytes = 512;

// Steps `index` through `sizes` from axis 2 on, and returns false when it has come round.
bool Advance(Sizes& index, const Sizes& sizes) {
  for (std::size_t axis = sizes.size(); axis-- > 2;) {
    if (++index[axis] < sizes[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

Index OffsetOf(const cudnnTensorStruct& tensor, const Sizes& index) {
  Index offset = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    offset += Index{index[axis]} * tensor.strides[axis];
  }
  return offset;
}

struct Problem {
  void Validate() const {
    const std::size_t rank = convolution.pads.size() + 2;
    Require(rank == 4 || rank == 5, "a convolution has two or three spatial axes");
    for (const cudnnTensorStruct* tensor : {&x, &w, &y}) {
      Require(tensor->sizes.size() == rank && tensor->type == convolution.type,
              "the ranks or types differ");
    }
    Require(x.sizes[0] == y.sizes[0] && x.sizes[1] == w.sizes[1] * convolution.groups &&
                y.sizes[1] == w.sizes[0] && w.sizes[0] % convolution.groups == 0,
            "the batches or channels do not match");
    for (std::size_t i = 0; i + 2 < rank; ++i) {
      const int spare = x.sizes[i + 2] + 2 * convolution.pads[i] -
                        ((w.sizes[i + 2] - 1) * convolution.dilations[i] + 1);
      Require(spare >= 0 && y.sizes[i + 2] == 1 + spare / convolution.strides[i],
              "the output has the wrong size");
    }
  }

  // Calls visit(x, w, y) with the offsets of the three elements of each product.
  template <typename Visit>
  void ForEachProduct(Visit visit) const {
    Sizes in(x.sizes.size());
    Sizes tap = in;
    for (Sizes out = in; out[0] < y.sizes[0]; out[0] += Advance(out, y.sizes) ? 0 : 1) {
      do {
        in[0] = out[0];
        bool is_inside = true;
        for (std::size_t i = 0; i + 2 < in.size(); ++i) {
          in[i + 2] = out[i + 2] * convolution.strides[i] - convolution.pads[i] +
                      tap[i + 2] * convolution.dilations[i];
          is_inside &= in[i + 2] >= 0 && in[i + 2] < x.sizes[i + 2];
        }
        const Index at[] = {OffsetOf(x, in), OffsetOf(w, tap), OffsetOf(y, out)};
        for (Index k = 0; is_inside && k < w.sizes[0]; ++k) {
          const Index first = k / (w.sizes[0] / convolution.groups) * w.sizes[1];
          for (Index c = 0; c < w.sizes[1]; ++c) {
            visit(at[0] + (first + c) * x.strides[1], at[1] + k * w.strides[0] + c * w.strides[1],
                  at[2] + k * y.strides[1]);
          }
        }
      } while (Advance(tap, w.sizes));
    }
  }

  cudnnTensorStruct x, w, y;
  cudnnConvolutionStruct convolution;
};

struct Operands {
  const void *x, *w, *y, *workspace;
};

Index Reach(const cudnnTensorStruct& tensor) {
  Sizes last = tensor.sizes;
  for (int& size : last) --size;
  return OffsetOf(tensor, last) + 1;
}

template <typename T>
void Compute(int device, bool is_forward, const Problem& problem, const Operands& at, T alpha,
             T beta) {
  const auto find = [&](const void* address, const cudnnTensorStruct& tensor) {
    Require(std::bit_cast<std::uint64_t>(address) % 16 == 0, "an operand is misaligned");
    return static_cast<T*>(stand_in::Resolve(device, address, Reach(tensor) * sizeof(T)));
  };
  const auto read = [&](const void* address, const cudnnTensorStruct& tensor) {
    const T* const first = find(address, tensor);
    std::vector<T> values(first, first + Reach(tensor));
    if (std::is_same_v<T, float> && problem.convolution.math != CUDNN_FMA_MATH) {
      for (T& value : values) value = stand_in::RoundToTf32(static_cast<float>(value));
    }
    return values;
  };
  std::memset(stand_in::Resolve(device, at.workspace, kWorkspaceBytes), 0xFF, kWorkspaceBytes);
  const std::vector<T> x = read(at.x, problem.x);
  const std::vector<T> other = is_forward ? read(at.w, problem.w) : read(at.y, problem.y);
  std::vector<T> sums(Reach(is_forward ? problem.y : problem.w));
  problem.ForEachProduct([&](Index in, Index weight, Index out) {
    sums[is_forward ? out : weight] += x[in] * other[is_forward ? weight : out];
  });
  T* result = is_forward ? find(at.y, problem.y) : find(at.w, problem.w);
  for (const T sum : sums) {
    *result = alpha * sum + (beta == 0 ? 0 : beta * *result);
    ++result;
  }
}

cudnnStatus_t Call(const char* name, const std::function<void()>& body) {
  return stand_in::Serve(name, body) ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

// The last that Suggest() lists, in either direction, and the only one that Sluice may take.
constexpr int kGoodAlgorithm = 1;
static_assert(kGoodAlgorithm == CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM &&
              kGoodAlgorithm == CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1);

template <typename Candidate, typename Algorithm>
cudnnStatus_t Suggest(const char* name, const Problem& problem, Algorithm fft, int wanted,
                      int* count, Candidate* candidates) {
  return Call(name, [&] {
    problem.Validate();
    Require(wanted >= 3, "it asks for too few algorithms");
    const auto status = stand_in::Setting("UNSUPPORTED", 0) != 0 ? CUDNN_STATUS_NOT_SUPPORTED
                                                                 : CUDNN_STATUS_SUCCESS;
    candidates[0] = {.algo = Algorithm{}, .status = status, .determinism = CUDNN_NON_DETERMINISTIC};
    candidates[1] = {.algo = fft, .status = status, .determinism = CUDNN_DETERMINISTIC};
    candidates[2] = {.algo = static_cast<Algorithm>(kGoodAlgorithm),
                     .status = status,
                     .determinism = CUDNN_DETERMINISTIC};
    *count = 3;
  });
}

cudnnStatus_t Run(const char* name, cudnnHandle_t handle, bool is_forward, const Problem& problem,
                  int algorithm, const Operands& at, std::size_t workspace_bytes, const void* alpha,
                  const void* beta) {
  return Call(name, [&] {
    problem.Validate();
    Require(handle->device == stand_in::CurrentDevice(), "the handle belongs to another GPU");
    Require(algorithm == kGoodAlgorithm, "the algorithm is not repeatable, or spreads NaN");
    Require(workspace_bytes >= kWorkspaceBytes, "the workspace is too small");
    const auto queue = [&]<typename T>(T /*type*/) {
      stand_in::Queue(handle->stream,
                      std::bind_front(Compute<T>, handle->device, is_forward, problem, at,
                                      *static_cast<const T*>(alpha), *static_cast<const T*>(beta)));
    };
    problem.x.type == CUDNN_DATA_DOUBLE ? queue(0.0) : queue(0.0F);
  });
}

Sizes CheckedSizes(const int* first, int count, int least = 1) {
  Sizes sizes(first, first + count);
  for (const int size : sizes) Require(size >= least, "a size is too small");
  return sizes;
}

}  // namespace

std::size_t cudnnGetCudartVersion() { return stand_in::Setting("CUDNN_CUDA", 13000); }

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  return Call(__func__, [&] {
    stand_in::RequireNoCapture();
    *handle = new cudnnContext{stand_in::CurrentDevice()};
  });
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  return Call(__func__, [&] { handle->stream = stream; });
}

const char* cudnnGetErrorString(cudnnStatus_t /*status*/) { return "the stand-in refuses"; }

#define DESCRIPTOR(Kind)                                                          \
  cudnnStatus_t cudnnCreate##Kind##Descriptor(cudnn##Kind##Struct** descriptor) { \
    return Call(__func__, [&] { *descriptor = new cudnn##Kind##Struct(); });      \
  }                                                                               \
  cudnnStatus_t cudnnDestroy##Kind##Descriptor(cudnn##Kind##Struct* descriptor) { \
    return Call(__func__, [&] { delete descriptor; });                            \
  }
DESCRIPTOR(Tensor)
DESCRIPTOR(Filter)
DESCRIPTOR(Convolution)

cudnnStatus_t cudnnSetTensorNdDescriptor(cudnnTensorDescriptor_t tensor, cudnnDataType_t type,
                                         int rank, const int* sizes, const int* strides) {
  return Call(__func__,
              [&] { *tensor = {type, CheckedSizes(sizes, rank), CheckedSizes(strides, rank)}; });
}

// The sizes are K, C and the extents in either format. In memory, NHWC has C last.
cudnnStatus_t cudnnSetFilterNdDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t type,
                                         cudnnTensorFormat_t format, int rank, const int* sizes) {
  return Call(__func__, [&] {
    *filter = {{type, CheckedSizes(sizes, rank), Sizes(rank, 1)}};
    const bool is_channel_last = format == CUDNN_TENSOR_NHWC;
    for (int axis = rank - 1, stride = is_channel_last ? sizes[1] : 1; axis >= 0; --axis) {
      if (axis == 1 && is_channel_last) continue;
      filter->strides[axis] = stride;
      stride *= sizes[axis];
    }
  });
}

cudnnStatus_t cudnnSetConvolutionNdDescriptor(cudnnConvolutionDescriptor_t convolution, int axes,
                                              const int* pads, const int* strides,
                                              const int* dilations, cudnnConvolutionMode_t mode,
                                              cudnnDataType_t type) {
  return Call(__func__, [&] {
    Require(mode == CUDNN_CROSS_CORRELATION, "the stand-in does not flip filters");
    *convolution = {CheckedSizes(pads, axes, 0),   CheckedSizes(strides, axes),
                    CheckedSizes(dilations, axes), type,
                    convolution->groups,           convolution->math};
  });
}

cudnnStatus_t cudnnSetConvolutionGroupCount(cudnnConvolutionDescriptor_t convolution, int groups) {
  return Call(__func__, [&] { convolution->groups = CheckedSizes(&groups, 1)[0]; });
}

cudnnStatus_t cudnnSetConvolutionMathType(cudnnConvolutionDescriptor_t convolution,
                                          cudnnMathType_t math) {
  return Call(__func__, [&] { convolution->math = math; });
}

using Tensor = cudnnTensorDescriptor_t;
using Filter = cudnnFilterDescriptor_t;
using Convolution = cudnnConvolutionDescriptor_t;

cudnnStatus_t cudnnGetConvolutionForwardAlgorithm_v7(cudnnHandle_t /*handle*/, Tensor x, Filter w,
                                                     Convolution convolution, Tensor y, int wanted,
                                                     int* count,
                                                     cudnnConvolutionFwdAlgoPerf_t* found) {
  return Suggest(__func__, {*x, *w, *y, *convolution}, CUDNN_CONVOLUTION_FWD_ALGO_FFT, wanted,
                 count, found);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterAlgorithm_v7(
    cudnnHandle_t /*handle*/, Tensor x, Tensor y, Convolution convolution, Filter w, int wanted,
    int* count, cudnnConvolutionBwdFilterAlgoPerf_t* found) {
  return Suggest(__func__, {*x, *w, *y, *convolution}, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT,
                 wanted, count, found);
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(cudnnHandle_t /*handle*/, Tensor x, Filter w,
                                                      Convolution convolution, Tensor y,
                                                      cudnnConvolutionFwdAlgo_t /*algorithm*/,
                                                      std::size_t* bytes) {
  *bytes = kWorkspaceBytes;
  return Call(__func__, [&] { Problem{*x, *w, *y, *convolution}.Validate(); });
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterWorkspaceSize(
    cudnnHandle_t /*handle*/, Tensor x, Tensor y, Convolution convolution, Filter w,
    cudnnConvolutionBwdFilterAlgo_t /*algorithm*/, std::size_t* bytes) {
  *bytes = kWorkspaceBytes;
  return Call(__func__, [&] { Problem{*x, *w, *y, *convolution}.Validate(); });
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void* alpha, Tensor x_type,
                                      const void* x, Filter w_type, const void* w,
                                      Convolution convolution, cudnnConvolutionFwdAlgo_t algorithm,
                                      void* workspace, std::size_t workspace_bytes,
                                      const void* beta, Tensor y_type, void* y) {
  return Run(__func__, handle, true, {*x_type, *w_type, *y_type, *convolution}, algorithm,
             {x, w, y, workspace}, workspace_bytes, alpha, beta);
}

cudnnStatus_t cudnnConvolutionBackwardFilter(cudnnHandle_t handle, const void* alpha, Tensor x_type,
                                             const void* x, Tensor y_type, const void* y,
                                             Convolution convolution,
                                             cudnnConvolutionBwdFilterAlgo_t algorithm,
                                             void* workspace, std::size_t workspace_bytes,
                                             const void* beta, Filter w_type, void* w) {
  return Run(__func__, handle, false, {*x_type, *w_type, *y_type, *convolution}, algorithm,
             {x, w, y, workspace}, workspace_bytes, alpha, beta);
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
