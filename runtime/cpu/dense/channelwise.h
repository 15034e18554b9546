#ifndef SLUICE_RUNTIME_CPU_DENSE_CHANNELWISE_H_
#define SLUICE_RUNTIME_CPU_DENSE_CHANNELWISE_H_

#include <memory>

#include "sluice/runtime/cpu/dense/operands.h"
#include "sluice/runtime/cpu/dense/routines.h"
#include "sluice/runtime/cpu/dense/windows.h"
#include "sluice/runtime/cpu/thread_pool.h"
#include "sluice/runtime/device.h"

namespace sluice::cpu::dense {

// The kernel for windows that keep channels apart: pooling, and float32 depthwise convolution.
std::unique_ptr<internal::Kernel> MakeChannelwise(Fold fold, const Windows& windows,
                                                  const Operands& operands, ThreadPool& pool);

}  // namespace sluice::cpu::dense

#endif  // SLUICE_RUNTIME_CPU_DENSE_CHANNELWISE_H_
