#include "sluice/runtime/cpu/random.h"

#include <cstddef>
#include <cstdint>
#include <memory>

#include "sluice/runtime/cpu/loop/philox.h"
#include "sluice/runtime/cpu/start.h"

namespace sluice::cpu {
namespace {

class RandomKernel final : public internal::Kernel {
 public:
  RandomKernel(const internal::BoundInstruction& instruction, ThreadPool& pool)
      : pool_(&pool),
        draw_(FindPhilox(instruction.outputs[0].dtype)),
        state_(instruction.inputs[0]),
        output_(instruction.outputs[0]),
        bytes_(instruction.outputs[0].shape[0] *
               static_cast<std::int64_t>(SizeOf(instruction.outputs[0].dtype))) {}

  void Run(const internal::Memory& memory) const override {
    const auto* const state = state_.In<std::uint64_t>(memory);
    pool_->RunRanges(
        bytes_, kBytesPerTask, [&](std::int64_t begin, std::int64_t end, int /*thread*/) {
          const std::uint64_t low = state[1] + begin / kPhiloxBlockBytes;
          const std::uint64_t high = state[2] + (low < state[1] ? 1 : 0);
          draw_({state[0], low, high}, output_.In<std::byte>(memory) + begin, end - begin);
        });
  }

 private:
  static constexpr std::int64_t kBytesPerTask = 2048 * kPhiloxBlockBytes;

  ThreadPool* pool_;
  PhiloxFunction draw_;
  Start state_;
  Start output_;
  std::int64_t bytes_;
};

}  // namespace

std::unique_ptr<internal::Kernel> BindRandom(const internal::BoundInstruction& instruction,
                                             ThreadPool& pool) {
  return std::make_unique<RandomKernel>(instruction, pool);
}

}  // namespace sluice::cpu
