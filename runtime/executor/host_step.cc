#include "sluice/runtime/executor/host_step.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sluice/graph/message.h"

namespace sluice::executor {
namespace {

namespace prim = ir::prim;

class WriteSizesStep final : public HostStep {
 public:
  using HostStep::HostStep;

  void Run() override {
    const DType dtype = instruction().outputs[0].dtype;
    if (dtype == DType::kBool) Write<bool>();
    if (dtype == DType::kInt32) Write<std::int32_t>();
    if (dtype == DType::kInt64) Write<std::int64_t>();
  }

 private:
  template <typename T>
  void Write() const {
    auto* next = static_cast<T*>(frame().Address(instruction().outputs[0]));
    for (const ir::Size size : instruction().as<prim::WriteSizes>()->sizes) {
      *next++ = static_cast<T>(frame().sizes()(size));
    }
  }
};

class ReadSizesStep final : public HostStep {
 public:
  using HostStep::HostStep;

  void Run() override {
    const ir::View& input = instruction().inputs[0];
    const void* data = frame().Address(input);
    for (std::size_t i = 0; i < instruction().defines.size(); ++i) {
      frame().sizes().Set(*instruction().defines[i].symbol(),
                          input.dtype == DType::kInt32 ? static_cast<const std::int32_t*>(data)[i]
                                                       : static_cast<const std::int64_t*>(data)[i]);
    }
  }
};

class CheckStep final : public HostStep {
 public:
  using HostStep::HostStep;

  void Run() override {
    if (Condition()) return;
    std::string message = instruction().as<prim::Check>()->message;
    for (std::size_t i = 1, hole = 0; i < instruction().inputs.size(); ++i) {
      hole = message.find("{}", hole);
      if (hole == std::string::npos) break;
      const std::string value = internal::Message(Input(i));
      message.replace(hole, 2, value);
      hole += value.size();
    }
    throw internal::InvalidArgument(message);
  }
};

class HostCallStep final : public HostStep {
 public:
  using HostStep::HostStep;

  void Run() override {
    std::vector<Tensor> inputs(instruction().inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = Input(i);
    values_ = instruction().as<prim::HostCall>()->function(inputs);
    // Strings may go on viewing those of the inputs, which last until the frame's results are
    // cloned.
    for (Tensor& value : values_) {
      if (value.is_borrowed()) value = value.Clone();
    }

    // Later kernels trust the declared types, so a function that breaks them must stop here.
    const auto has_type = [](const Tensor& value, const ir::View& output) {
      return value.dtype() == output.dtype && value.shape().rank() == output.rank();
    };
    const auto has_shape = [&](const Tensor& value, const ir::View& output) {
      return value.shape() == Shape(frame().sizes()(output.shape));
    };
    if (std::ranges::equal(values_, instruction().outputs, has_type)) {
      Publish(values_);
      if (std::ranges::equal(values_, instruction().outputs, has_shape)) return;
    }
    throw internal::Failure(ErrorCode::kInternal, "its results do not have the declared types");
  }

 private:
  std::vector<Tensor> values_;
};

}  // namespace

Tensor HostStep::Input(std::size_t index) const {
  const ir::View& view = instruction_->inputs[index];
  std::array<std::int64_t, Shape::kMaxRank> dims{};
  if (view.rank() > Shape::kMaxRank) throw internal::InvalidArgument("a tensor has too many axes");
  std::ranges::transform(view.shape, dims.begin(),
                         [&](ir::Size size) { return frame_->sizes()(size); });
  return Tensor::Borrow(view.dtype, Shape(std::span(dims).first(view.rank())),
                        frame_->Address(view));
}

bool HostStep::Condition() const {
  return *static_cast<const bool*>(frame_->Address(instruction_->inputs[0]));
}

void HostStep::Publish(std::span<const Tensor> values) const {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const ir::View& output = instruction_->outputs[i];
    frame_->SetBuffer(output.buffer, values[i].address());
    for (int axis = 0; !instruction_->defines.empty() && axis < output.rank(); ++axis) {
      if (std::ranges::count(instruction_->defines, output.shape[axis]) == 0) continue;
      frame_->sizes().Set(*output.shape[axis].symbol(), values[i].shape()[axis]);
    }
  }
}

std::unique_ptr<HostStep> MakeHostStep(const ir::Instruction& instruction, Frame& frame) {
  if (instruction.is<prim::WriteSizes>())
    return std::make_unique<WriteSizesStep>(instruction, frame);
  if (instruction.is<prim::ReadSizes>()) return std::make_unique<ReadSizesStep>(instruction, frame);
  if (instruction.is<prim::Check>()) return std::make_unique<CheckStep>(instruction, frame);
  if (instruction.is<prim::HostCall>()) return std::make_unique<HostCallStep>(instruction, frame);
  if (instruction.is<prim::If>()) return MakeIfStep(instruction, frame);
  if (instruction.is<prim::While>()) return MakeWhileStep(instruction, frame);
  return nullptr;
}

}  // namespace sluice::executor
