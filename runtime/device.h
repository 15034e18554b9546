// All that the compiler and a running plan know of a device.
#ifndef SLUICE_RUNTIME_DEVICE_H_
#define SLUICE_RUNTIME_DEVICE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "sluice/graph/dtype.h"
#include "sluice/graph/tensor.h"
#include "sluice/ops/primitives/primitives.h"
#include "sluice/ops/primitives/size.h"

namespace sluice::internal {

// An ir::View with its sizes evaluated.
struct BoundView {
  int buffer;
  DType dtype;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;
  std::int64_t offset;
  // The whole buffer, if it is a constant. A kernel may then read it ahead of any run.
  std::shared_ptr<const Tensor> constant;
};

struct BoundInstruction {
  const ir::Primitive& primitive;
  std::vector<BoundView> inputs;
  std::vector<BoundView> outputs;
  // Evaluates the sizes within `primitive`.
  const ir::SizeValues& sizes;
};

// Work that a Stream has recorded, with the addresses that it had then.
class Recording {
 public:
  virtual ~Recording() = default;

  // Queues all of it on the stream that made it, which must still exist.
  virtual void Replay() = 0;
};

// A queue of work on a GPU, for one thread at a time.
class Stream {
 public:
  virtual ~Stream() = default;

  // Calls `queue`, and waits for the work that it queued, even if it throws. The functions below,
  // kernels and recordings may be used only within such a call.
  virtual void Run(const std::function<void()>& queue) = 0;

  // Queue copies from and to memory that AllocateStaging() gave.
  virtual void Upload(void* to, const void* from, std::size_t bytes) = 0;
  virtual void Download(void* to, const void* from, std::size_t bytes) = 0;

  // Records the work that `queue` queues, and runs none of it. The same kernels must have run on
  // this stream before.
  virtual std::unique_ptr<Recording> Record(const std::function<void()>& queue) = 0;

  // Host memory that the GPU can reach by itself. It may be called at any time.
  virtual std::shared_ptr<void> AllocateStaging(std::size_t bytes) = 0;
};

// Where things are in one run.
struct Memory {
  // The start of each buffer, by its number. Only its element type's alignment is promised, and
  // nothing may be touched beyond its end. On a GPU it is aligned to 16.
  void* const* buffers;
  // Kernel::scratch_bytes() for the kernel alone, aligned to 64, and on a GPU to 256.
  std::byte* scratch;
  // Where a GPU's kernel queues its work.
  Stream* stream = nullptr;
};

// One instruction at fixed sizes. It keeps nothing from a run, so threads can share it.
class Kernel {
 public:
  virtual ~Kernel() = default;

  virtual std::size_t scratch_bytes() const { return 0; }
  // Allocates nothing. Throws an Error, without naming the node, for values that are at fault.
  virtual void Run(const Memory& memory) const = 0;
};

// Outlives its kernels, and is safe to use from several threads.
class Device {
 public:
  virtual ~Device() = default;

  // As in "CPU:0".
  virtual std::string name() const = 0;

  // Makes the kernel for one of the primitives that devices run. It is called for each new set of
  // sizes, and never for an instruction whose outputs are all empty, except a Gather.
  virtual std::unique_ptr<Kernel> Bind(const BoundInstruction& instruction) = 0;

  // Readies the kernels that have been made so far. It is called before any of them runs.
  virtual void FinishBinding() {}

  // A GPU's memory, and a new stream on it, which may outlive the device. The CPU has neither.
  virtual MemorySpace* space() const { return nullptr; }
  virtual std::unique_ptr<Stream> NewStream() { return nullptr; }
};

}  // namespace sluice::internal

#endif  // SLUICE_RUNTIME_DEVICE_H_
