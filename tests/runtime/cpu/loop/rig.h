// Runs single instructions on the CPU device, over buffers that a test fills.
#ifndef SLUICE_TESTS_RUNTIME_CPU_LOOP_RIG_H_
#define SLUICE_TESTS_RUNTIME_CPU_LOOP_RIG_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "sluice/graph/tensor.h"
#include "sluice/ops/primitives/primitives.h"
#include "sluice/runtime/device.h"

namespace sluice::cpu {

using Dims = std::vector<std::int64_t>;
using Views = std::vector<internal::BoundView>;

class Rig {
 public:
  explicit Rig(int threads = 1) : threads_(threads) {}

  // The dense view of a new buffer that holds a copy of `value`.
  internal::BoundView Add(const Tensor& value, bool constant = false);
  const Tensor& buffer(const internal::BoundView& view) const { return *buffers_[view.buffer]; }

  void Run(const ir::Primitive& primitive, const Views& inputs, const Views& outputs);

 private:
  int threads_;
  std::vector<std::shared_ptr<Tensor>> buffers_;
};

// A Loop that applies `op` to its inputs, which have one shape.
Tensor Map(ir::ScalarOp op, const std::vector<Tensor>& inputs, DType result);

// A Loop that combines `x`, a matrix, along `axis`.
Tensor Reduce(ir::ScalarOp op, const Tensor& x, int axis, int threads = 1);

// While it lives, kernels are bound to the given one of InstructionSets().
class UseInstructionSet {
 public:
  explicit UseInstructionSet(std::int64_t target);
  UseInstructionSet(const UseInstructionSet&) = delete;
  UseInstructionSet& operator=(const UseInstructionSet&) = delete;
  ~UseInstructionSet();
};

// Those that kernels are compiled for and this processor has.
std::vector<std::int64_t> InstructionSets();

}  // namespace sluice::cpu

#endif  // SLUICE_TESTS_RUNTIME_CPU_LOOP_RIG_H_
