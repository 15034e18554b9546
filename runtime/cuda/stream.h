#ifndef SLUICE_RUNTIME_CUDA_STREAM_H_
#define SLUICE_RUNTIME_CUDA_STREAM_H_

#include <memory>

#include "sluice/runtime/cuda/gpu.h"
#include "sluice/runtime/device.h"

namespace sluice::cuda {

// A stream whose recordings are CUDA graphs.
std::unique_ptr<internal::Stream> MakeStream(Gpu& gpu);

// What a kernel queues its work on. `memory.stream` must be from MakeStream().
Queue& QueueOf(const internal::Memory& memory);

}  // namespace sluice::cuda

#endif  // SLUICE_RUNTIME_CUDA_STREAM_H_
