#ifndef SLUICE_RUNTIME_CPU_DENSE_ONEDNN_KERNEL_H_
#define SLUICE_RUNTIME_CPU_DENSE_ONEDNN_KERNEL_H_

#include <memory>

#include "absl/functional/function_ref.h"
#include "oneapi/dnnl/dnnl.hpp"
#include "sluice/runtime/cpu/dense/operands.h"
#include "sluice/runtime/cpu/dense/weight_cache.h"
#include "sluice/runtime/cpu/thread_pool.h"
#include "sluice/runtime/device.h"

namespace sluice::cpu::dense {

// How the operands lie in memory. A residual is like the output.
struct Arrays {
  dnnl::memory::desc input, weights, bias, output;
};

// Gives an empty descriptor if oneDNN has no such primitive.
using DescribePrimitive = absl::FunctionRef<dnnl::primitive_desc(const dnnl::engine&, const Arrays&,
                                                                 const dnnl::primitive_attr&)>;

// A kernel that runs one oneDNN primitive on `pool`, with the epilogue fused. If `may_pack`, oneDNN
// chooses the layout of the weights, which are copied to it now if they are constant, and otherwise
// in each run.
//
// Gives null if an array's descriptor is empty, if oneDNN has only reference code for the
// primitive, or if the clamp is other than ReLU, since oneDNN's clamps turn NaN into a number.
std::unique_ptr<internal::Kernel> MakeOnednnKernel(const Arrays& arrays, bool may_pack,
                                                   DescribePrimitive describe,
                                                   const Operands& operands, ThreadPool& pool,
                                                   WeightCache& cache);

}  // namespace sluice::cpu::dense

#endif  // SLUICE_RUNTIME_CPU_DENSE_ONEDNN_KERNEL_H_
