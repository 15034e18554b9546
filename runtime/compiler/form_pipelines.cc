#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sluice/runtime/compiler/buffer_uses.h"
#include "sluice/runtime/compiler/passes.h"

namespace sluice::compiler {
namespace {

using ir::Instruction;
using ir::View;
using ir::prim::Pipeline;

// An image of fewer floats stays in the cores' caches anyway.
constexpr std::int64_t kFewestElements = 256 << 10;
// Each band of rows reads all the weights.
constexpr std::int64_t kMostWeights = 16 << 10;

bool HasFixedImages(const View& view) {
  return view.rank() == 4 && view.dtype == DType::kFloat32 &&
         std::all_of(view.shape.begin() + 1, view.shape.end(),
                     [](ir::Size size) { return size.is_constant() && size != 0; });
}

// With fixed images and weights, the slides are fixed too.
std::optional<Pipeline::Stage> AsStage(const ir::Program& program, const Instruction& instruction) {
  const auto* convolution = instruction.as<ir::prim::Convolution>();
  const auto* pooling = instruction.as<ir::prim::Pooling>();
  if ((convolution == nullptr && pooling == nullptr) || instruction.device != ir::kHost ||
      !HasFixedImages(instruction.inputs[0]) || !HasFixedImages(instruction.outputs[0])) {
    return std::nullopt;
  }
  const ir::Sizes& shape = instruction.outputs[0].shape;
  Pipeline::Stage stage{
      .other_inputs = static_cast<int>(instruction.inputs.size()) - 1,
      .shape = {*shape[1].constant(), *shape[2].constant(), *shape[3].constant()}};
  if (pooling != nullptr) {
    stage.primitive = *pooling;
    return stage;
  }
  const View& weights = instruction.inputs[1];
  if (!program.buffers[weights.buffer].constant ||
      Product(weights.shape).constant().value_or(kMostWeights + 1) > kMostWeights) {
    return std::nullopt;
  }
  stage.primitive = *convolution;
  return stage;
}

}  // namespace

void FormPipelines(ir::Program& program) {
  const std::vector<int> uses = UseCounts(program);

  // By the buffer that it writes, an instruction that a later one may take in, and its stages.
  std::unordered_map<int, std::pair<Instruction*, Pipeline>> open;
  for (Instruction& instruction : program.instructions) {
    const std::optional<Pipeline::Stage> stage = AsStage(program, instruction);
    if (!stage) continue;
    Pipeline pipeline{{*stage}};
    const auto found = open.find(instruction.inputs[0].buffer);
    if (found != open.end() && SameLayout(instruction.inputs[0], found->second.first->outputs[0])) {
      auto& [before, earlier] = found->second;
      pipeline.stages.insert(pipeline.stages.begin(), earlier.stages.begin(), earlier.stages.end());
      before->inputs.insert(before->inputs.end(), instruction.inputs.begin() + 1,
                            instruction.inputs.end());
      instruction.inputs = std::exchange(before->inputs, {});
      instruction.primitive = pipeline;
    }
    const int output = instruction.outputs[0].buffer;
    const auto [height, width, channels] = stage->shape;
    // Neighbouring threads both compute the rows between them, and more so with each stage.
    if (uses[output] == 1 && height * width * channels >= kFewestElements &&
        pipeline.stages.size() < 4) {
      open[output] = {&instruction, std::move(pipeline)};
    }
  }
  std::erase_if(program.instructions, [&](const Instruction& instruction) {
    return instruction.inputs.empty() && !instruction.outputs.empty() &&
           open.contains(instruction.outputs[0].buffer);
  });
}

}  // namespace sluice::compiler
