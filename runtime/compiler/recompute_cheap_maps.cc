#include <algorithm>
#include <cstddef>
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

bool Repeats(const View& view) {
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.strides[axis] == 0 && view.shape[axis].max() > 1) return true;
  }
  return false;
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
        Respread(instruction);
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

  // Gives `map` its own copy of each input that was spread from small arrays and has a user
  // already.
  void Respread(Instruction& map) {
    for (std::size_t i = 0; i < map.inputs.size(); ++i) {
      const int buffer = map.inputs[i].buffer;
      const auto found = spread_.find(buffer);
      if (found == spread_.end()) continue;
      auto& [recipe, user] = found->second;
      if (user < 0) user = map.outputs[0].buffer;
      if (user == map.outputs[0].buffer) continue;
      const int copy = Repeat(recipe);
      for (View& input : map.inputs) {
        if (input.buffer == buffer) input.buffer = copy;
      }
    }
    const int output = map.outputs[0].buffer;
    if (IsCheap(map) && !facts_[output].is_stored &&
        program_->buffers[output].count.max() >= kFewestElements &&
        std::ranges::all_of(map.inputs, Repeats)) {
      spread_.emplace(output, std::pair(map, -1));
    }
  }

  // Appends `map` once more, and returns the new buffer that it writes.
  int Repeat(Instruction map) {
    View& output = map.outputs[0];
    program_->buffers.push_back(program_->buffers[output.buffer]);
    output.buffer = static_cast<int>(program_->buffers.size()) - 1;
    program_->instructions.push_back(map);
    return output.buffer;
  }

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
    return copies_[buffer] = Repeat(std::move(copy));
  }

  ir::Program* program_;
  std::vector<Facts> facts_;
  int stretch_ = 0;
  std::unordered_map<int, int> copies_;
  // By buffer, a Map whose inputs all repeat, and the output of its first user or -1.
  std::unordered_map<int, std::pair<Instruction, int>> spread_;
};

}  // namespace

void RecomputeCheapMaps(ir::Program& program) { Recomputer(program).Run(); }

}  // namespace sluice::compiler
