// NVIDIA's libraries, opened on first use, so that one program serves machines with and without
// them. Each function has the name and the type that NVIDIA's header gives it.

#ifndef SLUICE_RUNTIME_CUDA_LIBRARIES_H_
#define SLUICE_RUNTIME_CUDA_LIBRARIES_H_

#include <cublasLt.h>
#include <cuda.h>
#include <cudnn.h>
#include <nvrtc.h>

#include <string>

// clang-format off
#define SLUICE_DRIVER_FUNCTIONS(F) \
  F(cuInit) F(cuDriverGetVersion) F(cuGetErrorName) F(cuGetErrorString) F(cuDeviceGetCount) \
  F(cuDeviceGet) F(cuDeviceGetName) F(cuDeviceGetAttribute) F(cuDeviceTotalMem) \
  F(cuDevicePrimaryCtxRetain) F(cuCtxPushCurrent) F(cuCtxPopCurrent) F(cuMemAlloc) F(cuMemFree) \
  F(cuMemGetInfo) F(cuMemHostAlloc) F(cuMemFreeHost) F(cuMemcpyHtoDAsync) F(cuMemcpyDtoHAsync) \
  F(cuMemcpyDtoDAsync) F(cuStreamCreate) F(cuStreamSynchronize) F(cuStreamBeginCapture) \
  F(cuStreamEndCapture) F(cuGraphInstantiateWithFlags) F(cuGraphLaunch) F(cuGraphDestroy) \
  F(cuGraphExecDestroy) F(cuModuleLoadData) F(cuModuleGetFunction) F(cuLaunchKernel)

#define SLUICE_NVRTC_FUNCTIONS(F) \
  F(nvrtcVersion) F(nvrtcGetErrorString) F(nvrtcGetNumSupportedArchs) F(nvrtcGetSupportedArchs) \
  F(nvrtcCreateProgram) F(nvrtcDestroyProgram) F(nvrtcCompileProgram) F(nvrtcGetProgramLogSize) \
  F(nvrtcGetProgramLog) F(nvrtcGetCUBINSize) F(nvrtcGetCUBIN)

#define SLUICE_CUBLASLT_FUNCTIONS(F) \
  F(cublasLtCreate) F(cublasLtGetStatusString) F(cublasLtMatmulDescCreate) \
  F(cublasLtMatmulDescDestroy) F(cublasLtMatmulDescSetAttribute) F(cublasLtMatrixLayoutCreate) \
  F(cublasLtMatrixLayoutDestroy) F(cublasLtMatrixLayoutSetAttribute) \
  F(cublasLtMatmulPreferenceCreate) F(cublasLtMatmulPreferenceDestroy) \
  F(cublasLtMatmulPreferenceSetAttribute) F(cublasLtMatmulAlgoGetHeuristic) F(cublasLtMatmul)

#define SLUICE_CUDNN_FUNCTIONS(F) \
  F(cudnnGetCudartVersion) F(cudnnCreate) F(cudnnSetStream) F(cudnnGetErrorString) F(cudnnCreateTensorDescriptor) \
  F(cudnnDestroyTensorDescriptor) F(cudnnSetTensorNdDescriptor) F(cudnnCreateFilterDescriptor) \
  F(cudnnDestroyFilterDescriptor) F(cudnnSetFilterNdDescriptor) \
  F(cudnnCreateConvolutionDescriptor) F(cudnnDestroyConvolutionDescriptor) \
  F(cudnnSetConvolutionNdDescriptor) F(cudnnSetConvolutionGroupCount) \
  F(cudnnSetConvolutionMathType) F(cudnnGetConvolutionForwardAlgorithm_v7) \
  F(cudnnGetConvolutionForwardWorkspaceSize) F(cudnnConvolutionForward) \
  F(cudnnGetConvolutionBackwardFilterAlgorithm_v7) \
  F(cudnnGetConvolutionBackwardFilterWorkspaceSize) F(cudnnConvolutionBackwardFilter)
// clang-format on

#define SLUICE_DECLARE_FUNCTION(name) decltype(&::name) name = nullptr;

namespace sluice::cuda {

// `problem` is empty if the library is there and has all the functions.
// NOLINTBEGIN(readability-identifier-naming)
struct Driver {
  std::string problem;
  SLUICE_DRIVER_FUNCTIONS(SLUICE_DECLARE_FUNCTION)
};
struct Nvrtc {
  std::string problem;
  SLUICE_NVRTC_FUNCTIONS(SLUICE_DECLARE_FUNCTION)
};
struct CublasLt {
  std::string problem;
  SLUICE_CUBLASLT_FUNCTIONS(SLUICE_DECLARE_FUNCTION)
};
struct Cudnn {
  std::string problem;
  SLUICE_CUDNN_FUNCTIONS(SLUICE_DECLARE_FUNCTION)
};
// NOLINTEND(readability-identifier-naming)

// Each looks in the folders of $SLUICE_CUDA_PATH, and then where the system's loader does.
const Driver& TheDriver();
const Nvrtc& TheNvrtc();
const CublasLt& TheCublasLt();
const Cudnn& TheCudnn();

// What a library says of its status.
std::string Describe(CUresult status);

// These throw unless `status` is a success. `action` completes "could not ...".
void Check(CUresult status, const char* action);
void Check(nvrtcResult status, const char* action);
void Check(cublasStatus_t status, const char* action);
void Check(cudnnStatus_t status, const char* action);

}  // namespace sluice::cuda

#endif  // SLUICE_RUNTIME_CUDA_LIBRARIES_H_
