#include "sluice/runtime/compiler/trip_count.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace sluice::compiler {
namespace {

using ir::Instruction;
using ir::ScalarOp;
using ir::Size;
using ir::View;

std::optional<Size> ConstantOf(const ir::Program& program, const View& scalar) {
  const Tensor* constant = program.buffers[scalar.buffer].constant.get();
  const std::optional<std::int64_t> offset = scalar.offset.constant();
  if (constant == nullptr || !offset || !kIndices.contains(scalar.dtype)) return std::nullopt;
  return scalar.dtype == DType::kInt32 ? constant->values<std::int32_t>()[*offset]
                                       : constant->values<std::int64_t>()[*offset];
}

class Counter {
 public:
  Counter(const ir::Program& outer, const Instruction& loop)
      : outer_(&outer), loop_(&loop), body_(loop.bodies()[0]) {
    for (const Instruction& instruction : body_->instructions) {
      if (!instruction.outputs.empty()) writers_[instruction.outputs[0].buffer] = &instruction;
    }
  }

  // How many iterations `condition` allows.
  std::optional<Size> Allowed(const View& condition, int depth = 0) const {
    constexpr int kDeepest = 3;
    if (const auto* both = Operands(condition, ScalarOp::kAnd);
        both != nullptr && depth < kDeepest) {
      const std::optional<Size> first = Allowed((*both)[0], depth + 1);
      const std::optional<Size> second = Allowed((*both)[1], depth + 1);
      if (!first || !second) return std::nullopt;
      return first == second ? first : Min(*first, *second);
    }
    const auto* less = Operands(condition, ScalarOp::kLess);
    return less != nullptr && Counts((*less)[0]) ? SizeOf((*less)[1]) : std::nullopt;
  }

 private:
  const Instruction* WriterOf(const View& view) const {
    const auto found = writers_.find(view.buffer);
    return found != writers_.end() ? found->second : nullptr;
  }

  // Null unless `op` gives `scalar`.
  const std::vector<View>* Operands(const View& scalar, ScalarOp op) const {
    const Instruction* writer = WriterOf(scalar);
    const auto* map = writer != nullptr ? writer->as<ir::prim::Map>() : nullptr;
    return map != nullptr && map->op == op && body_->IsWhole(scalar) ? &writer->inputs : nullptr;
  }

  std::optional<Size> SizeOf(const View& scalar) const {
    const Instruction* writer = WriterOf(scalar);
    const auto* write = writer != nullptr ? writer->as<ir::prim::WriteSizes>() : nullptr;
    const std::optional<std::int64_t> offset = scalar.offset.constant();
    return write != nullptr && offset ? write->sizes[*offset] : ConstantOf(*body_, scalar);
  }

  // Whether `next` is the number of iterations so far.
  bool Counts(const View& next) const {
    const auto* sum = Operands(next, ScalarOp::kAdd);
    if (sum == nullptr || ConstantOf(*body_, (*sum)[1]) != Size(1)) return false;
    for (std::size_t i = 0; i < loop_->outputs.size(); ++i) {
      if (body_->results[i + 1].buffer == next.buffer &&
          body_->parameters[i].buffer == (*sum)[0].buffer) {
        return ConstantOf(*outer_, loop_->inputs[i + 1]) == Size(0);
      }
    }
    return false;
  }

  const ir::Program* outer_;
  const Instruction* loop_;
  const ir::Program* body_;
  std::unordered_map<int, const Instruction*> writers_;
};

}  // namespace

std::optional<Size> TripCount(const ir::Program& outer, const Instruction& loop) {
  // The sizes of a loop that changes shapes may mean something else in each iteration.
  if (!loop.defines.empty()) return std::nullopt;
  return Counter(outer, loop).Allowed(loop.bodies()[0]->results[0]);
}

}  // namespace sluice::compiler
