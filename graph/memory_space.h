#ifndef SLUICE_GRAPH_MEMORY_SPACE_H_
#define SLUICE_GRAPH_MEMORY_SPACE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace sluice::internal {

// The memory of a GPU, which the host cannot read. It lasts as long as the process, and is safe to
// use from several threads. Where a pointer to one is expected, null stands for the host's memory.
class MemorySpace {
 public:
  virtual ~MemorySpace() = default;

  // That of its device, as in "GPU:0".
  virtual std::string name() const = 0;

  // A block that is aligned to 256, and not null. Throws, giving the sizes, if there is no room.
  virtual std::shared_ptr<void> Allocate(std::size_t bytes) = 0;

  // Grows whenever memory goes back to the driver. An address may then come to mean another block,
  // and work that was recorded with it is stale.
  virtual std::uint64_t generation() const = 0;

  // Copies from the host, to the host, and within the space. Each has finished when it returns.
  virtual void CopyIn(void* to, const void* from, std::size_t bytes) = 0;
  virtual void CopyOut(void* to, const void* from, std::size_t bytes) = 0;
  virtual void CopyWithin(void* to, const void* from, std::size_t bytes) = 0;
};

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_MEMORY_SPACE_H_
