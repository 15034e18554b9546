#ifndef SLUICE_RUNTIME_CPU_DENSE_WEIGHT_CACHE_H_
#define SLUICE_RUNTIME_CPU_DENSE_WEIGHT_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "sluice/graph/tensor.h"

namespace sluice::cpu {

// Constant weights, rearranged for the kernels that read them. Kernels that want the same weights
// in the same layout share one copy, which is freed with the last of them. Safe to use from several
// threads.
class WeightCache {
 public:
  // Numbers that tell one way of reading and arranging weights from every other.
  using Layout = std::vector<std::int64_t>;

  // The weights that start at `first`, within `source`, in `layout`. If no kernel has them, `pack`
  // is called to fill `bytes` of memory, aligned to a cache line.
  std::shared_ptr<const std::byte> Get(const Tensor& source, const std::byte* first, Layout layout,
                                       std::size_t bytes, absl::FunctionRef<void(std::byte*)> pack);

 private:
  std::mutex mutex_;
  std::map<std::pair<const std::byte*, Layout>, std::weak_ptr<const std::byte>> entries_;
  // How many there were after the expired ones were last dropped.
  std::size_t swept_size_ = 0;
};

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_DENSE_WEIGHT_CACHE_H_
