// A copy of a convolution's input with zeros around it, so that no window needs a bounds check.
#ifndef SLUICE_RUNTIME_CPU_DENSE_PADDING_H_
#define SLUICE_RUNTIME_CPU_DENSE_PADDING_H_

#include <cstddef>
#include <cstdint>

#include "sluice/runtime/cpu/dense/windows.h"
#include "sluice/runtime/cpu/thread_pool.h"

namespace sluice::cpu::dense {

// Along each axis the copy spans the reach of the windows.
std::int64_t PaddedElements(const Windows& windows);

void Pad(const Windows& windows, std::int64_t element_bytes, const std::byte* input,
         std::byte* padded, ThreadPool& pool);

}  // namespace sluice::cpu::dense

#endif  // SLUICE_RUNTIME_CPU_DENSE_PADDING_H_
