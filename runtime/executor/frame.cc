#include "sluice/runtime/executor/frame.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "sluice/runtime/executor/host_step.h"
#include "sluice/runtime/executor/observer.h"

namespace sluice::executor {

void* Reserve(Tensor& tensor, DType dtype, const Shape& shape, internal::MemorySpace* space) {
  if (tensor.address() == nullptr || tensor.dtype() != dtype || tensor.shape() != shape ||
      tensor.space() != space) {
    tensor = space == nullptr ? Tensor::Uninitialized(dtype, shape)
                              : Tensor::UninitializedIn(space, dtype, shape);
  }
  // Nothing shares a tensor on a GPU until a run has handed it out for good.
  return space == nullptr ? tensor.mutable_data() : const_cast<void*>(tensor.address());
}

Frame::Frame(const Plan& plan, ir::SizeValues& sizes)
    : plan_(&plan),
      sizes_(&sizes),
      buffers_(plan.program().buffers.size()),
      results_(plan.program().results.size()) {
  const ir::Program& program = plan.program();
  for (int i = 0; i < std::ssize(buffers_); ++i) {
    if (program.buffers[i].constant) SetBuffer(i, plan.AddressOfConstant(i));
  }
  for (const ir::View& result : program.results) {
    result_spaces_.push_back(plan.SpaceOf(program.buffers[result.buffer].device));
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
      buffers_[result.buffer] =
          Reserve(*results_[index], result.dtype, *shape++, result_spaces_[index]);
    }
    Run(stage);
  }
  // So far, strings and lists are views of memory that belongs to feeds, constants or host steps.
  for (Tensor* result : results_) {
    if (DTypeSet(DType::kString, DType::kVariant).contains(result->dtype()))
      *result = result->Clone();
  }
}

void Frame::Rebind(Stage& stage) {
  stage.binding = nullptr;
  std::shared_ptr<const Binding> binding = stage.segment->Bind(*sizes_);
  stage.areas.resize(binding->areas.size());
  for (int device = 0; device < std::ssize(stage.areas); ++device) {
    const auto& [layout, scratch_bytes] = binding->areas[device];
    Area& area = stage.areas[device];
    const auto bytes = static_cast<std::int64_t>(layout.bytes + scratch_bytes);
    if (bytes == 0 && layout.offsets.empty()) continue;
    if (area.arena.address() == nullptr || area.arena.num_elements() < bytes) {
      area.arena = Tensor();
      area.arena = Tensor::UninitializedIn(plan_->SpaceOf(device), DType::kUint8, {bytes});
    }
    auto* start = static_cast<std::byte*>(const_cast<void*>(area.arena.address()));
    for (const auto& [buffer, offset] : layout.offsets) buffers_[buffer] = start + offset;
    area.scratch = start + layout.bytes;
  }
  stage.binding = std::move(binding);
}

void Frame::Run(const Stage& stage) {
  Observer* const observer = observer_;
  if (observer != nullptr) observer->StartSegment(*stage.segment, *stage.binding);
  const internal::Memory memory{buffers_.data(), stage.areas[ir::kHost].scratch};
  for (const Binding::Step& step : stage.binding->steps) {
    if (observer != nullptr) observer->StartStep();
    try {
      if (step.kernel) {
        step.kernel->Run(memory);
      } else if (step.batch) {
        launcher_.Run(step.batch, step.instruction,
                      {buffers_.data(), stage.areas[step.batch->device_number].scratch});
      } else {
        host_steps_[step.instruction]->Run();
      }
    } catch (const Error& error) {
      throw Blame(plan_->program().instructions[step.instruction], error);
    }
    if (observer != nullptr) {
      const std::span instructions(plan_->program().instructions);
      observer->EndStep(
          instructions.subspan(step.instruction, step.batch ? step.batch->instructions : 1),
          *sizes_);
    }
  }
}

}  // namespace sluice::executor
