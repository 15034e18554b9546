#ifndef SLUICE_RUNTIME_EXECUTOR_FRAME_H_
#define SLUICE_RUNTIME_EXECUTOR_FRAME_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "sluice/graph/tensor.h"
#include "sluice/runtime/executor/plan.h"

namespace sluice::executor {

class HostStep;
class Observer;

// All that running a plan changes. One thread uses it at a time, for one run after another, and a
// run at sizes that it has just seen allocates nothing but its results.
class Frame {
 public:
  // Both must outlive the frame. `sizes` holds the symbols of the parameters when a run starts.
  Frame(const Plan& plan, ir::SizeValues& sizes);
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame();

  // `data` is only read, unless it is also the memory of a result.
  void SetParameter(std::size_t index, const void* data) {
    SetBuffer(plan_->program().parameters[index].buffer, data);
  }
  // The result will be written to `tensor`, which keeps its memory if it has the right type.
  void SetResult(std::size_t index, Tensor& tensor) { results_[index] = &tensor; }
  // Tells `observer`, if there is one, of each step.
  void Run(Observer* observer = nullptr);

  // For host steps.
  const Plan& plan() const { return *plan_; }
  ir::SizeValues& sizes() const { return *sizes_; }
  Observer* observer() const { return observer_; }
  void* Address(const ir::View& view) const;
  void SetBuffer(int buffer, const void* data) { buffers_[buffer] = const_cast<void*>(data); }

 private:
  struct Area {
    // Only ever grows.
    Tensor arena;
    std::byte* scratch = nullptr;
  };
  struct Stage {
    const Segment* segment;
    std::shared_ptr<const Binding> binding;
    // By device.
    std::vector<Area> areas;
  };

  void Rebind(Stage& stage);
  void Run(const Stage& stage);

  const Plan* plan_;
  ir::SizeValues* sizes_;
  Observer* observer_ = nullptr;
  std::vector<void*> buffers_;
  std::vector<Tensor*> results_;
  std::vector<internal::MemorySpace*> result_spaces_;
  std::vector<Stage> stages_;
  // By instruction.
  std::vector<std::unique_ptr<HostStep>> host_steps_;
  Launcher launcher_;
};

// Makes `tensor` one of this type in `space`, keeping its memory if it already is, and returns that
// memory.
void* Reserve(Tensor& tensor, DType dtype, const Shape& shape, internal::MemorySpace* space);

}  // namespace sluice::executor

#endif  // SLUICE_RUNTIME_EXECUTOR_FRAME_H_
