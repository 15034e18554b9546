#ifndef SLUICE_RUNTIME_CPU_DENSE_DEPTHWISE_GRADIENT_H_
#define SLUICE_RUNTIME_CPU_DENSE_DEPTHWISE_GRADIENT_H_

#include <memory>

#include "sluice/runtime/cpu/dense/operands.h"
#include "sluice/runtime/cpu/dense/windows.h"
#include "sluice/runtime/cpu/thread_pool.h"
#include "sluice/runtime/device.h"

namespace sluice::cpu::dense {

// The gradient of a depthwise convolution for its filters, where there is no matrix to multiply.
std::unique_ptr<internal::Kernel> MakeDepthwiseGradient(const Windows& windows,
                                                        const Operands& operands, ThreadPool& pool);

}  // namespace sluice::cpu::dense

#endif  // SLUICE_RUNTIME_CPU_DENSE_DEPTHWISE_GRADIENT_H_
