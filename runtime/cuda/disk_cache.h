#ifndef SLUICE_RUNTIME_CUDA_DISK_CACHE_H_
#define SLUICE_RUNTIME_CUDA_DISK_CACHE_H_

#include <functional>
#include <string>

namespace sluice::cuda {

// What `compute` gives, or gave earlier for the same `key`, even in another process. Entries are in
// $SLUICE_KERNEL_CACHE, by default ~/.cache/sluice/kernels, and an empty value turns that off. A
// damaged entry, or a folder that cannot be written, only costs time.
std::string CachedOnDisk(const std::string& key, const std::function<std::string()>& compute);

}  // namespace sluice::cuda

#endif  // SLUICE_RUNTIME_CUDA_DISK_CACHE_H_
