// What an instruction becomes on a GPU: launches of kernels, and calls of libraries.

#ifndef SLUICE_RUNTIME_CUDA_STEPS_H_
#define SLUICE_RUNTIME_CUDA_STEPS_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/runtime/cuda/array.h"
#include "sluice/runtime/device.h"

namespace sluice::cuda {

class Gpu;

// The threads in a block; see kernels/threads.cuh.
inline constexpr std::int64_t kBlock = 256;

// The body of a kernel, and the values of its arguments. Only types, ranks and layouts belong in
// the text, so that other sizes and constants need no new kernel.
class KernelText {
 public:
  // `reach` bounds every size and index in the kernel, which have the type `I`.
  explicit KernelText(std::int64_t reach);

  // Each adds an argument, and returns an expression for it: a Pointer, an I, or a long long.
  std::string Pointer(Address address);
  std::string Size(std::int64_t size);
  std::string Bits(std::int64_t bits);

  template <typename... Parts>
  void Line(const Parts&... parts) {
    body_ += internal::Message("  ", parts..., '\n');
  }

 private:
  friend class Steps;

  std::string body_;
  std::vector<Address> pointers_;
  Numbers numbers_;
};

// An argument of a function in kernels/: a pointer, a size, a struct of sizes, or bits.
struct Bits {
  std::int64_t value;
};
using Argument = std::variant<Address, std::int64_t, Numbers, Bits>;

class Steps final : public internal::Kernel {
 public:
  Steps(Gpu& gpu, bool allow_tf32) : gpu_(&gpu), allow_tf32_(allow_tf32) {}

  Gpu& gpu() const { return *gpu_; }
  bool allow_tf32() const { return allow_tf32_; }

  // New scratch memory, aligned to 256.
  Address Scratch(std::int64_t bytes);
  Array Scratch(DType dtype, const Numbers& shape);

  // Adds a launch of `blocks` by `parts` blocks, unless that is none.
  void Launch(const KernelText& text, std::int64_t blocks, std::int64_t parts = 1);
  // Adds a launch of at least `threads` threads that call `function<I, types...>(arguments...)`.
  // `reach` bounds the indices that it computes, if the threads and sizes do not.
  void Call(std::string_view function, const std::vector<std::string_view>& types,
            const std::vector<Argument>& arguments, std::int64_t threads, std::int64_t reach = 0);
  // Adds a function that queues work on QueueOf(memory).
  void Add(std::function<void(const internal::Memory& memory)> step);

  // Keeps `object` alive for the steps.
  void Keep(std::shared_ptr<const void> object) { kept_.push_back(std::move(object)); }

  std::size_t scratch_bytes() const override { return scratch_bytes_; }
  void Run(const internal::Memory& memory) const override;

 private:
  Gpu* gpu_;
  bool allow_tf32_;
  std::int64_t scratch_bytes_ = 0;
  std::vector<std::function<void(const internal::Memory&)>> steps_;
  std::vector<std::shared_ptr<const void>> kept_;
};

}  // namespace sluice::cuda

#endif  // SLUICE_RUNTIME_CUDA_STEPS_H_
