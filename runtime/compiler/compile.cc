#include "sluice/runtime/compiler/compile.h"

#include <cstdint>
#include <span>
#include <vector>

#include "sluice/graph/memory_space.h"
#include "sluice/runtime/compiler/device_passes.h"
#include "sluice/runtime/compiler/passes.h"
#include "sluice/runtime/executor/instruction_traits.h"

namespace sluice::compiler {
namespace {

void Optimize(ir::Program& program, internal::Device& host) {
  MergeDuplicates(program);
  RemoveDeadCode(program);
  FoldConstants(program, host);
  HoistProducts(program);
  FuseEpilogues(program);
  FoldConstants(program, host);
  MaskPooledGradients(program);
  ScatterRepeatedRows(program);
  RecomputeCheapMaps(program);
  RemoveDeadCode(program);
  IsolateResults(program);
  FuseLoops(program);
  FuseRowUpdates(program);
  FormPipelines(program);
  for (const ir::Instruction& instruction : program.instructions) {
    for (ir::Program* body : instruction.bodies()) Optimize(*body, host);
  }
}

std::vector<int> ParameterDevices(const Pattern& pattern, DeviceList& devices) {
  std::vector<int> numbers;
  for (const internal::MemorySpace* space : pattern.Spaces()) {
    numbers.push_back(space == nullptr ? ir::kHost : devices.Require(space->name()));
  }
  return numbers;
}

std::vector<int> ResultDevices(const Module& module, const Subgraph& subgraph,
                               const Placement& placement) {
  const std::vector<ir::View>& results = module.program.results;
  const bool may_stay = subgraph.request.keep_on_device && !module.is_probe;
  std::vector<int> numbers(results.size() - module.updates.size(),
                           may_stay ? kAnyDevice : ir::kHost);
  for (const Module::Update& update : module.updates) {
    const Node* variable = subgraph.variables[update.variable].declaration;
    const bool can_leave = executor::kGpuTypes.contains(results[numbers.size()].dtype);
    numbers.push_back(can_leave ? placement.DeviceOf(variable) : ir::kHost);
  }
  return numbers;
}

}  // namespace

Module Compile(const Subgraph& subgraph, const Pattern& pattern,
               std::span<const std::int64_t> answers, const Placement& placement) {
  Module module = Expand(subgraph, pattern, answers);
  AssignDevices(module.program, *module.sizes, placement);
  Optimize(module.program, placement.devices()[ir::kHost]);
  InsertTransfers(module.program, ParameterDevices(pattern, placement.devices()),
                  ResultDevices(module, subgraph, placement));
  GroupByDevice(module.program);
  UpdateInPlace(module, static_cast<int>(subgraph.request.feeds.size()));
  return module;
}

}  // namespace sluice::compiler
