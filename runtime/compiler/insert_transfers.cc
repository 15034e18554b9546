#include <algorithm>
#include <cstddef>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "sluice/runtime/compiler/device_passes.h"
#include "sluice/runtime/executor/instruction_traits.h"

namespace sluice::compiler {
namespace {

using ir::Instruction;
using ir::kHost;
using ir::View;

class Transfers {
 public:
  // Goes through the instructions. A parameter on kAnyDevice gets the device of its first reader.
  Transfers(ir::Program& program, std::span<const int> parameters) : program_(&program) {
    for (std::size_t i = 0; i < program.parameters.size(); ++i) {
      DeviceOf(program.parameters[i]) = parameters.empty() ? kAnyDevice : parameters[i];
    }
    for (Instruction& instruction : std::exchange(program.instructions, {})) {
      if (instruction.is<ir::prim::If>()) {
        VisitIf(instruction);
      } else if (instruction.is<ir::prim::While>()) {
        VisitWhile(instruction);
      } else {
        Visit(instruction);
      }
      program.instructions.push_back(std::move(instruction));
    }
  }

  // Brings a result to `device`, and returns where it is.
  int PlaceResult(std::size_t index, int device) {
    View& result = program_->results[index];
    if (device != kAnyDevice) Bring(result, device);
    return DeviceOf(result);
  }

  // The device of a parameter, which is `fallback` if nothing has decided it.
  int SettleParameter(std::size_t index, int fallback) {
    int& device = DeviceOf(program_->parameters[index]);
    return device = device == kAnyDevice ? fallback : device;
  }

 private:
  int& DeviceOf(const View& view) { return program_->buffers[view.buffer].device; }
  // A parameter that nothing has read yet counts as on the host.
  int Whereabouts(const View& view) { return std::max(DeviceOf(view), kHost); }

  void Visit(Instruction& instruction) {
    // The compiler's own copies belong to no node.
    if (instruction.node == nullptr && instruction.device == kHost && !instruction.inputs.empty() &&
        executor::RunsOnDevice(instruction)) {
      instruction.device = Whereabouts(instruction.inputs[0]);
    }
    for (View& input : instruction.inputs) Bring(input, instruction.device);
    for (const View& output : instruction.outputs) DeviceOf(output) = instruction.device;
  }

  void VisitIf(Instruction& instruction) {
    Bring(instruction.inputs[0], kHost);
    std::size_t next_input = 1;
    for (ir::Program* branch : instruction.bodies()) {
      const bool is_first = branch == instruction.bodies()[0];
      Transfers inner(*branch, {});
      for (std::size_t i = 0; i < instruction.outputs.size(); ++i) {
        int& device = DeviceOf(instruction.outputs[i]);
        device = inner.PlaceResult(i, is_first ? kAnyDevice : device);
      }
      for (std::size_t i = 0; i < branch->parameters.size(); ++i) {
        View& input = instruction.inputs[next_input++];
        Bring(input, inner.SettleParameter(i, Whereabouts(input)));
      }
    }
  }

  void VisitWhile(Instruction& instruction) {
    Bring(instruction.inputs[0], kHost);
    Transfers inner(*instruction.bodies()[0], {});
    inner.PlaceResult(0, kHost);
    for (std::size_t i = 0; i < instruction.outputs.size(); ++i) {
      const int device = inner.SettleParameter(i, inner.PlaceResult(i + 1, kAnyDevice));
      DeviceOf(instruction.outputs[i]) = inner.PlaceResult(i + 1, device);
    }
    for (std::size_t i = 0; i + 1 < instruction.inputs.size(); ++i) {
      View& input = instruction.inputs[i + 1];
      Bring(input, inner.SettleParameter(i, Whereabouts(input)));
    }
  }

  // Makes `view` one of a buffer on `device`.
  void Bring(View& view, int device) {
    if (DeviceOf(view) == kAnyDevice) DeviceOf(view) = device;
    view.buffer = CopyOn(view.buffer, device);
  }

  int CopyOn(int buffer, int device) {
    const ir::Buffer original = program_->buffers[buffer];
    if (original.device == device) return buffer;
    if (const auto found = copies_.find({buffer, device}); found != copies_.end()) {
      return found->second;
    }
    const View copy = program_->AddBuffer(original.dtype, {original.count});
    DeviceOf(copy) = device;
    if (original.constant) {
      program_->buffers[copy.buffer].constant = original.constant;
    } else {
      // One GPU reaches another through the host.
      const int source = device == kHost ? buffer : CopyOn(buffer, kHost);
      program_->instructions.push_back(
          {.primitive = ir::prim::Transfer{},
           .inputs = {ir::DenseView(source, original.dtype, {original.count})},
           .outputs = {copy},
           .device = device == kHost ? original.device : device});
    }
    return copies_[{buffer, device}] = copy.buffer;
  }

  ir::Program* program_;
  // By buffer and device.
  std::map<std::pair<int, int>, int> copies_;
};

}  // namespace

void InsertTransfers(ir::Program& program, std::span<const int> parameters,
                     std::span<const int> results) {
  Transfers transfers(program, parameters);
  for (std::size_t i = 0; i < results.size(); ++i) transfers.PlaceResult(i, results[i]);
}

}  // namespace sluice::compiler
