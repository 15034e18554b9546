#include "sluice/runtime/executor/frame.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "sluice/runtime/executor/host_step.h"
#include "sluice/runtime/executor/observer.h"

namespace sluice::executor {

void* Reserve(Tensor& tensor, DType dtype, const Shape& shape) {
  if (tensor.data() == nullptr || tensor.dtype() != dtype || tensor.shape() != shape) {
    tensor = Tensor::Uninitialized(dtype, shape);
  }
  return tensor.mutable_data();
}

Frame::Frame(const Plan& plan, ir::SizeValues& sizes)
    : plan_(&plan),
      sizes_(&sizes),
      buffers_(plan.program().buffers.size()),
      results_(plan.program().results.size()) {
  const ir::Program& program = plan.program();
  for (int i = 0; i < std::ssize(buffers_); ++i) {
    if (program.buffers[i].constant) SetBuffer(i, program.buffers[i].constant->data());
  }
  for (const Segment& segment : plan.segments()) stages_.push_back({.segment = &segment});
  for (const ir::Instruction& instruction : program.instructions) {
    host_steps_.push_back(MakeHostStep(instruction, *this));
  }
}

Frame::~Frame() = default;

void* Frame::Address(const ir::View& view) const {
  auto* start = static_cast<std::byte*>(buffers_[view.buffer]);
  return view.offset == 0 ? start : start + ((*sizes_)(view.offset) * SizeOf(view.dtype));
}

void Frame::Run(Observer* observer) {
  observer_ = observer;
  for (Stage& stage : stages_) {
    if (!stage.binding || !stage.segment->Fits(*stage.binding, *sizes_)) Rebind(stage);
    auto shape = stage.binding->result_shapes.begin();
    for (const int index : stage.segment->results()) {
      const ir::View& result = plan_->program().results[index];
      buffers_[result.buffer] = Reserve(*results_[index], result.dtype, *shape++);
    }
    Run(stage);
  }
  // So far, strings are views of memory that belongs to feeds, constants or host steps.
  for (Tensor* result : results_) {
    if (result->dtype() == DType::kString) *result = result->Clone();
  }
}

void Frame::Rebind(Stage& stage) {
  stage.binding = nullptr;
  std::shared_ptr<const Binding> binding = stage.segment->Bind(*sizes_);
  const auto bytes = static_cast<std::int64_t>(binding->arena.bytes + binding->scratch_bytes);
  if (stage.arena.data() == nullptr || stage.arena.num_elements() < bytes) {
    stage.arena = Tensor();
    stage.arena = Tensor::Uninitialized(DType::kUint8, {bytes});
  }
  auto* start = static_cast<std::byte*>(stage.arena.mutable_data());
  for (const auto& [buffer, offset] : binding->arena.offsets) buffers_[buffer] = start + offset;
  stage.scratch = start + binding->arena.bytes;
  stage.binding = std::move(binding);
}

void Frame::Run(const Stage& stage) {
  const internal::Memory memory{buffers_.data(), stage.scratch};
  Observer* const observer = observer_;
  if (observer != nullptr) observer->StartSegment(*stage.segment, *stage.binding);
  for (const Binding::Step& step : stage.binding->steps) {
    if (observer != nullptr) observer->StartStep();
    try {
      if (step.kernel) {
        step.kernel->Run(memory);
      } else {
        host_steps_[step.instruction]->Run();
      }
    } catch (const Error& error) {
      throw Blame(plan_->program().instructions[step.instruction], error);
    }
    if (observer != nullptr) {
      observer->EndStep(plan_->program().instructions[step.instruction], *sizes_);
    }
  }
}

}  // namespace sluice::executor
