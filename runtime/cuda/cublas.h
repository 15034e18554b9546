#ifndef SLUICE_RUNTIME_CUDA_CUBLAS_H_
#define SLUICE_RUNTIME_CUDA_CUBLAS_H_

#include "sluice/runtime/cuda/epilogue.h"
#include "sluice/runtime/cuda/steps.h"

namespace sluice::cuda {

// Adds (batch, m, k) times (batch, k, n), with the epilogue's bias and residual but not its clamp.
// The batch is at most 65,535. Returns false, having added nothing, if cuBLASLt is missing or does
// not take the case.
bool AddCublasMatmul(Steps& steps, const Array& a, const Array& b, const Array& output,
                     const Epilogue& epilogue);

}  // namespace sluice::cuda

#endif  // SLUICE_RUNTIME_CUDA_CUBLAS_H_
