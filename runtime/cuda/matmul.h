#ifndef SLUICE_RUNTIME_CUDA_MATMUL_H_
#define SLUICE_RUNTIME_CUDA_MATMUL_H_

#include "sluice/runtime/cuda/epilogue.h"
#include "sluice/runtime/cuda/steps.h"

namespace sluice::cuda {

// Operands are as prim::Matmul defines them. cuBLASLt does the work if it is there and can.
void AddMatmul(Steps& steps, const Array& a, const Array& b, const Array& output,
               Epilogue epilogue);

}  // namespace sluice::cuda

#endif  // SLUICE_RUNTIME_CUDA_MATMUL_H_
