// All that the compiler and a running plan know of a device.
#ifndef SLUICE_RUNTIME_DEVICE_H_
#define SLUICE_RUNTIME_DEVICE_H_

#include <cstddef>
#include <cstdint>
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

// Where things are in one run.
struct Memory {
  // The start of each buffer, by its number. Only its element type's alignment is promised, and
  // nothing may be touched beyond its end.
  void* const* buffers;
  // Kernel::scratch_bytes() for the kernel alone, aligned to 64.
  std::byte* scratch;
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
};

}  // namespace sluice::internal

#endif  // SLUICE_RUNTIME_DEVICE_H_
