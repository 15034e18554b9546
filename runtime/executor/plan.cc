#include "sluice/runtime/executor/plan.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/runtime/executor/instruction_traits.h"

namespace sluice::executor {
namespace {

constexpr std::size_t kBindingsKept = 64;

std::vector<internal::BoundView> BindViews(const ir::Program& program,
                                           const std::vector<ir::View>& views,
                                           const ir::SizeValues& sizes) {
  std::vector<internal::BoundView> bound;
  bound.reserve(views.size());
  for (const ir::View& view : views) {
    bound.push_back({view.buffer, view.dtype, sizes(view.shape), sizes(view.strides),
                     sizes(view.offset), program.buffers[view.buffer].constant});
  }
  return bound;
}

// Null if there is nothing to do. Even a gather of empty rows checks its indices.
std::unique_ptr<internal::Kernel> BindKernel(const ir::Program& program,
                                             const ir::Instruction& instruction,
                                             const ir::SizeValues& sizes,
                                             internal::Device& device) {
  const internal::BoundInstruction bound{instruction.primitive,
                                         BindViews(program, instruction.inputs, sizes),
                                         BindViews(program, instruction.outputs, sizes), sizes};
  const bool is_empty = std::ranges::all_of(bound.outputs, [](const internal::BoundView& view) {
    return std::ranges::count(view.shape, 0) > 0;
  });
  if (is_empty && !instruction.is<ir::prim::Gather>()) return nullptr;
  try {
    return device.Bind(bound);
  } catch (const Error& error) {
    throw Blame(instruction, error);
  }
}

}  // namespace

Error Blame(const ir::Instruction& instruction, const Error& cause) {
  return instruction.node != nullptr ? instruction.node->Blame(cause) : cause;
}

Segment::Segment(const ir::Program& program, const ir::SizeTable& table,
                 const std::vector<int>& last_uses, int begin, int end, std::vector<int> results,
                 DeviceOf device_of)
    : program_(&program),
      begin_(begin),
      end_(end),
      results_(std::move(results)),
      device_of_(std::move(device_of)) {
  ir::Sizes used;
  for (int i = begin; i < end; ++i) {
    const ir::Instruction& instruction = program.instructions[i];
    while (std::ssize(arenas_) <= instruction.device) {
      arenas_.emplace_back(program, last_uses, begin, end, static_cast<int>(arenas_.size()));
    }
    if (OwnsOutputs(instruction)) continue;
    std::ranges::remove_copy_if(SizesIn(instruction), std::back_inserter(used),
                                &ir::Size::is_constant);
    for (const ir::View& view : instruction.outputs)
      used.push_back(program.buffers[view.buffer].count);
  }
  for (const int result : results_) {
    std::ranges::copy(program.results[result].shape, std::back_inserter(used));
  }
  symbols_ = table.SymbolsIn(used);
}

std::shared_ptr<const Binding> Segment::Bind(const ir::SizeValues& sizes) const {
  const std::scoped_lock lock(mutex_);
  auto found =
      std::ranges::find_if(recent_, [&](const auto& known) { return Fits(*known, sizes); });
  if (found == recent_.end()) {
    auto binding = std::make_shared<const Binding>(NewBinding(sizes));
    if (recent_.size() == kBindingsKept) recent_.pop_back();
    found = recent_.insert(recent_.end(), std::move(binding));
  }
  std::rotate(recent_.begin(), found, found + 1);
  return recent_.front();
}

Binding Segment::NewBinding(const ir::SizeValues& sizes) const {
  for (int i = begin_; i < end_; ++i) {
    const ir::Instruction& instruction = program_->instructions[i];
    const auto* require = instruction.as<ir::prim::Require>();
    if (require != nullptr && sizes(require->condition) == 0) {
      throw Blame(instruction, internal::InvalidArgument(Explain(*require, &sizes)));
    }
  }

  Binding binding;
  for (const ArenaPlan& arena : arenas_) binding.areas.push_back({arena.Layout(sizes)});
  for (const int symbol : symbols_) binding.key.push_back(sizes.symbol(symbol));
  for (const int result : results_) {
    binding.result_shapes.emplace_back(sizes(program_->results[result].shape));
  }
  for (int i = begin_; i < end_; ++i) {
    const ir::Instruction& instruction = program_->instructions[i];
    if (instruction.device != ir::kHost) {
      i = BindBatch(i, sizes, binding) - 1;
    } else if (!RunsOnDevice(instruction)) {
      if (!instruction.is<ir::prim::Require>()) binding.steps.push_back({nullptr, i});
    } else if (auto kernel = BindKernel(*program_, instruction, sizes, device_of_(ir::kHost))) {
      std::size_t& scratch_bytes = binding.areas[ir::kHost].scratch_bytes;
      scratch_bytes = std::max(scratch_bytes, kernel->scratch_bytes());
      binding.steps.push_back({std::move(kernel), i});
    }
  }
  for (const Binding::Step& step : binding.steps) {
    if (step.batch) step.batch->device->FinishBinding();
  }
  return binding;
}

int Segment::BindBatch(int index, const ir::SizeValues& sizes, Binding& binding) const {
  const int first = index;
  const int device = program_->instructions[first].device;
  std::size_t& scratch_bytes = binding.areas[device].scratch_bytes;
  Batch batch{.device = &device_of_(device), .device_number = device};
  std::set<int> touched;
  for (; index < end_ && program_->instructions[index].device == device; ++index) {
    const ir::Instruction& instruction = program_->instructions[index];
    if (instruction.is<ir::prim::Transfer>()) {
      const ir::View& to = instruction.outputs[0];
      batch.AddCopy(instruction.inputs[0].buffer, to.buffer, sizes(to.shape[0]) * SizeOf(to.dtype),
                    program_->buffers[to.buffer].device == device);
    } else if (auto kernel = BindKernel(*program_, instruction, sizes, *batch.device)) {
      scratch_bytes = std::max(scratch_bytes, kernel->scratch_bytes());
      batch.steps.push_back({std::move(kernel)});
    }
    for (const auto* views : {&instruction.inputs, &instruction.outputs}) {
      for (const ir::View& view : *views) {
        if (program_->buffers[view.buffer].device == device) touched.insert(view.buffer);
      }
    }
  }
  batch.instructions = index - first;
  batch.buffers.assign(touched.begin(), touched.end());
  if (!batch.steps.empty()) {
    binding.steps.push_back({nullptr, first, std::make_shared<const Batch>(std::move(batch))});
  }
  return index;
}

Plan::Plan(const ir::Program& program, const ir::SizeTable& table, const DeviceOf& device_of)
    : program_(&program), device_of_(device_of) {
  for (int i = 0; i < std::ssize(program.buffers); ++i) {
    const ir::Buffer& buffer = program.buffers[i];
    if (!buffer.constant || buffer.device == ir::kHost) continue;
    uploaded_.emplace(i, buffer.constant->In(SpaceOf(buffer.device)));
  }

  std::unordered_map<int, int> unwritten;
  for (int i = 0; i < std::ssize(program.results); ++i) unwritten[program.results[i].buffer] = i;
  const std::vector<int> last_uses = LastUses(program);

  std::vector<int> results;
  const int count = static_cast<int>(program.instructions.size());
  for (int begin = 0, i = 0; i < count; ++i) {
    const ir::Instruction& instruction = program.instructions[i];
    for (const ir::Program* body : instruction.bodies()) {
      bodies_[body] = std::make_unique<Plan>(*body, table, device_of);
    }
    for (const ir::View& output : instruction.outputs) {
      if (const auto result = unwritten.extract(output.buffer)) results.push_back(result.mapped());
    }
    if (instruction.defines.empty() && i + 1 < count) continue;
    segments_.emplace_back(program, table, last_uses, begin, i + 1, std::exchange(results, {}),
                           device_of);
    begin = i + 1;
  }
}

const void* Plan::AddressOfConstant(int buffer) const {
  const auto found = uploaded_.find(buffer);
  return (found != uploaded_.end() ? found->second : *program_->buffers[buffer].constant).address();
}

}  // namespace sluice::executor
