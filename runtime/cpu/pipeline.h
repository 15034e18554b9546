#ifndef SLUICE_RUNTIME_CPU_PIPELINE_H_
#define SLUICE_RUNTIME_CPU_PIPELINE_H_

#include <memory>

#include "sluice/runtime/cpu/dense/dense_kernels.h"
#include "sluice/runtime/cpu/thread_pool.h"
#include "sluice/runtime/device.h"

namespace sluice::cpu {

// Takes a band of rows at a time through all the stages, so that what passes between them stays in
// one core's cache. `serial` makes the stages' kernels, and its pool has one thread.
std::unique_ptr<internal::Kernel> BindPipeline(const ir::prim::Pipeline& pipeline,
                                               const internal::BoundInstruction& instruction,
                                               ThreadPool& pool, DenseKernels& serial);

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_PIPELINE_H_
