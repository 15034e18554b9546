#ifndef SLUICE_RUNTIME_CPU_DENSE_OPERANDS_H_
#define SLUICE_RUNTIME_CPU_DENSE_OPERANDS_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "sluice/runtime/device.h"

namespace sluice::cpu::dense {

// Where a view starts, in any run.
class Address {
 public:
  // Of an operand that is absent.
  Address() = default;
  explicit Address(const internal::BoundView& view)
      : buffer_(view.buffer), bytes_(view.offset * static_cast<std::int64_t>(SizeOf(view.dtype))) {}

  explicit operator bool() const { return buffer_ >= 0; }

  // The address `bytes` into the view, or null if the operand is absent.
  template <typename T = std::byte>
  T* In(const internal::Memory& memory, std::int64_t bytes = 0) const {
    if (buffer_ < 0) return nullptr;
    return reinterpret_cast<T*>(static_cast<std::byte*>(memory.buffers[buffer_]) + bytes_ + bytes);
  }
  const std::byte* In(const Tensor& buffer) const {
    return static_cast<const std::byte*>(buffer.data()) + bytes_;
  }

 private:
  int buffer_ = -1;
  std::int64_t bytes_ = 0;
};

// An ir::prim::Epilogue for one part of an output. The pointers, null where there is nothing to
// add, are those of the part's first element.
struct Finish {
  const float* bias = nullptr;
  const float* residual = nullptr;
  float lower = ir::prim::Epilogue{}.lower;
  float upper = ir::prim::Epilogue{}.upper;
};

// The inputs and the output of a matmul, a convolution or a pooling.
struct Operands {
  Operands(const internal::BoundInstruction& instruction, const ir::prim::Epilogue& epilogue)
      : dtype(instruction.outputs[0].dtype),
        element_bytes(static_cast<std::int64_t>(SizeOf(dtype))),
        input(instruction.inputs[0]),
        output(instruction.outputs[0]),
        lower(epilogue.lower),
        upper(epilogue.upper) {
    if (instruction.inputs.size() == 1) return;
    weights = Address(instruction.inputs[1]);
    constant_weights = instruction.inputs[1].constant;
    if (epilogue.bias) bias = Address(instruction.inputs[2]);
    if (epilogue.residual) residual = Address(instruction.inputs.back());
  }

  // For the part of the output that starts at `element`, which is in `column` of the last axis.
  Finish FinishAt(const internal::Memory& memory, std::int64_t element, std::int64_t column) const {
    return {bias.In<float>(memory, column * element_bytes),
            residual.In<float>(memory, element * element_bytes), lower, upper};
  }

  DType dtype;
  std::int64_t element_bytes;
  Address input, weights, bias, residual, output;
  // The buffer that holds the weights, if it is a constant.
  std::shared_ptr<const Tensor> constant_weights;
  float lower, upper;
};

}  // namespace sluice::cpu::dense

#endif  // SLUICE_RUNTIME_CPU_DENSE_OPERANDS_H_
