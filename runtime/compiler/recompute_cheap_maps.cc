#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sluice/runtime/compiler/passes.h"

namespace sluice::compiler {
namespace {

using ir::Instruction;
using ir::View;

// Storing a value and loading it again takes about as long as this many additions.
constexpr int kMostSteps = 6;
// Less than this stays in the cache anyway.
constexpr long double kFewestElements = 16'384;

bool IsCheap(const Instruction& instruction) {
  using enum ir::ScalarOp;
  const auto* map = instruction.as<ir::prim::Map>();
  return map != nullptr &&
         (map->op == kAdd || map->op == kSub || map->op == kMul || map->op == kNeg);
}

// Whether it stands between loops on large arrays, so that what both need must be stored.
bool PartsLoops(const Instruction& instruction) {
  return instruction.is<ir::prim::Matmul>() || instruction.is<ir::prim::Convolution>();
}

class Recomputer {
 public:
  explicit Recomputer(ir::Program& program) : program_(&program), facts_(program.buffers.size()) {
    for (const Instruction& instruction : program.instructions) {
      if (instruction.is<ir::prim::Map>() || instruction.is<ir::prim::Reduce>()) continue;
      for (const View& input : instruction.inputs) facts_[input.buffer].is_stored = true;
    }
    for (const View& result : program.results) facts_[result.buffer].is_stored = true;
  }

  void Run() {
    for (Instruction& instruction : std::exchange(program_->instructions, {})) {
      if (PartsLoops(instruction)) {
        ++stretch_;
        copies_ = {};
      }
      if (instruction.is<ir::prim::Map>()) {
        Note(instruction);
        for (View& input : instruction.inputs) {
          if (program_->IsWhole(input)) input.buffer = Nearby(input.buffer);
        }
      }
      for (const View& output : instruction.outputs) facts_[output.buffer].stretch = stretch_;
      program_->instructions.push_back(std::move(instruction));
    }
  }

 private:
  struct Facts {
    bool is_stored = false;
    // How many instructions that part loops came before its own. -1 if it has none.
    int stretch = -1;
    // If it follows cheaply from one large array: the last Map, that array, and how many Maps.
    std::optional<Instruction> recipe;
    int source = -1;
    int steps = 0;
  };

  void Note(const Instruction& map) {
    const int output = map.outputs[0].buffer;
    const ir::Size count = program_->buffers[output].count;
    if (!IsCheap(map) || facts_[output].is_stored || count.max() < kFewestElements) return;
    int source = -1;
    int steps = 1;
    for (const View& input : map.inputs) {
      if (program_->buffers[input.buffer].count.max() == 1) continue;
      const Facts& facts = facts_[input.buffer];
      const int root = facts.recipe ? facts.source : input.buffer;
      // A parameter may be a variable, which is best overwritten early.
      if (!program_->IsWhole(input) || facts.stretch < 0 || (source >= 0 && root != source)) return;
      source = root;
      steps += facts.steps;
    }
    if (source >= 0 && steps <= kMostSteps) facts_[output] = {false, stretch_, map, source, steps};
  }

  // A buffer with the values of `buffer`, computed in the current stretch if that is cheap.
  int Nearby(int buffer) {
    if (!facts_[buffer].recipe || facts_[buffer].stretch == stretch_) return buffer;
    if (const auto found = copies_.find(buffer); found != copies_.end()) return found->second;
    Instruction copy = facts_[buffer].recipe.value();
    for (View& input : copy.inputs) input.buffer = Nearby(input.buffer);
    View& output = copy.outputs[0];
    output.buffer = copies_[buffer] = program_->AddBuffer(output.dtype, output.shape).buffer;
    program_->buffers.back() = program_->buffers[buffer];
    program_->instructions.push_back(copy);
    return output.buffer;
  }

  ir::Program* program_;
  std::vector<Facts> facts_;
  int stretch_ = 0;
  std::unordered_map<int, int> copies_;
};

}  // namespace

void RecomputeCheapMaps(ir::Program& program) { Recomputer(program).Run(); }

}  // namespace sluice::compiler
