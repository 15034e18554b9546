#ifndef SLUICE_RUNTIME_CUDA_EPILOGUE_H_
#define SLUICE_RUNTIME_CUDA_EPILOGUE_H_

#include <span>
#include <vector>

#include "sluice/ops/primitives/primitives.h"
#include "sluice/runtime/cuda/steps.h"

namespace sluice::cuda {

// A prim::Epilogue with its operands.
struct Epilogue {
  // `inputs` are all those of the Matmul or Convolution.
  Epilogue(const ir::prim::Epilogue& work, std::span<const internal::BoundView> inputs);

  // Appends what Finish() takes in kernels/contractions.cuh.
  std::vector<Argument> After(std::vector<Argument> arguments) const;

  // Adds a kernel that applies it to the dense `output`, unless there is nothing to do.
  void Apply(Steps& steps, const Array& output) const;

  ir::prim::Epilogue work;
  Address bias;
  Address residual;
};

}  // namespace sluice::cuda

#endif  // SLUICE_RUNTIME_CUDA_EPILOGUE_H_
