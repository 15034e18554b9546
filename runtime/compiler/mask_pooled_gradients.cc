#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sluice/runtime/compiler/buffer_uses.h"
#include "sluice/runtime/compiler/passes.h"

namespace sluice::compiler {
namespace {

using ir::Instruction;
using ir::ScalarOp;
using ir::View;
namespace prim = ir::prim;

bool Applies(const Instruction* instruction, ScalarOp op) {
  const auto* map = instruction != nullptr ? instruction->as<prim::Map>() : nullptr;
  return map != nullptr && map->op == op;
}

// Dense images as a row for each channel.
View ByChannel(const View& images) {
  const ir::Size pixels = ir::Product({images.shape.begin(), images.shape.end() - 1});
  View rows =
      Permuted(ir::DenseView(images.buffer, images.dtype, {pixels, images.shape.back()}), {1, 0});
  rows.offset = images.offset;
  return rows;
}

class Masker {
 public:
  explicit Masker(ir::Program& program)
      : program_(&program),
        uses_(UseCounts(program)),
        writers_(Writers(program)),
        before_(std::exchange(program.instructions, {})) {}

  void Run() {
    for (const Instruction& instruction : before_) {
      const auto* pooling = instruction.as<prim::Pooling>();
      if (pooling != nullptr && pooling->kind == prim::Pooling::kMax) {
        poolings_[instruction.inputs[0].buffer] = &instruction;
      }
      if (!Mask(instruction) && !Sum(instruction)) program_->instructions.push_back(instruction);
    }
  }

 private:
  const Instruction* WriterOf(const View& view) const {
    const int writer = writers_[view.buffer];
    return writer >= 0 && program_->IsWhole(view) ? &before_[writer] : nullptr;
  }

  bool IsZero(const View& view) const {
    const Tensor* constant = program_->buffers[view.buffer].constant.get();
    return constant != nullptr && constant->num_elements() == 1 && kFloats.contains(view.dtype) &&
           std::bit_cast<std::uint64_t>(constant->ConvertedTo(DType::kFloat64).scalar<double>()) ==
               0;
  }

  // The maximum pooling that `spread` is the gradient of, if it has been computed.
  const Instruction* PoolingOf(const Instruction& spread) const {
    const auto* gradient = spread.as<prim::PoolingGradient>();
    if (gradient == nullptr || gradient->kind != prim::Pooling::kMax) return nullptr;
    const auto found = poolings_.find(spread.inputs[1].buffer);
    if (found == poolings_.end()) return nullptr;
    const Instruction* pooling = found->second;
    const bool is_it = pooling->as<prim::Pooling>()->slides == gradient->slides &&
                       pooling->inputs[0] == spread.inputs[1] &&
                       pooling->outputs[0].shape == spread.inputs[0].shape &&
                       pooling->device == spread.device;
    return is_it ? pooling : nullptr;
  }

  // A window's gradient goes to its largest element alone, so the test of that is the one that
  // counts.
  bool Mask(const Instruction& select) {
    if (!Applies(&select, ScalarOp::kSelect) || !IsZero(select.inputs[2])) return false;
    const Instruction* test = WriterOf(select.inputs[0]);
    const Instruction* spread = WriterOf(select.inputs[1]);
    const Instruction* pooling = spread != nullptr ? PoolingOf(*spread) : nullptr;
    if (pooling == nullptr || !Applies(test, ScalarOp::kLess) || !IsZero(test->inputs[0]) ||
        test->inputs[1].buffer != pooling->inputs[0].buffer ||
        !program_->IsWhole(test->inputs[1]) || !program_->IsWhole(pooling->inputs[0]) ||
        uses_[select.inputs[1].buffer] != 1 || spread->device != select.device) {
      return false;
    }
    const ir::Sizes& shape = spread->inputs[0].shape;
    const auto shaped = [&](const View& view) {
      return ir::DenseView(view.buffer, view.dtype, shape);
    };
    const auto compute = [&](ScalarOp op, DType dtype, std::vector<View> inputs) {
      View output = program_->AddBuffer(dtype, shape);
      program_->instructions.push_back(
          {prim::Map{op}, std::move(inputs), {output}, {}, select.node, select.device});
      return output;
    };
    const View zero =
        Repeated({.buffer = select.inputs[2].buffer, .dtype = select.inputs[2].dtype}, shape);
    const View passes = compute(ScalarOp::kLess, DType::kBool, {zero, shaped(pooling->outputs[0])});
    const View masked = compute(ScalarOp::kSelect, zero.dtype, {passes, spread->inputs[0], zero});
    Instruction& moved = program_->instructions.emplace_back(*spread);
    moved.inputs[0] = masked;
    moved.outputs[0].buffer = select.outputs[0].buffer;
    masked_[moved.outputs[0].buffer] = {moved.outputs[0], masked};
    return true;
  }

  // The sum for each channel, which is the gradient of a bias, is the same before the spreading.
  bool Sum(const Instruction& reduce) {
    if (!reduce.is<prim::Reduce>() || reduce.as<prim::Reduce>()->op != ScalarOp::kAdd) return false;
    const auto found = masked_.find(reduce.inputs[0].buffer);
    if (found == masked_.end()) return false;
    const View all = ByChannel(found->second.first);
    const View& input = reduce.inputs[0];
    const View& sums = reduce.outputs[0];
    if (Product(sums.shape) != all.shape[0] || Product(input.shape) != Product(all.shape))
      return false;
    const std::optional<View> rows = Reshaped(input, all.shape);
    if (!rows || !SameLayout(*rows, all)) return false;
    program_->instructions.push_back({prim::Reduce{ScalarOp::kAdd, 1},
                                      {ByChannel(found->second.second)},
                                      {ir::DenseView(sums.buffer, sums.dtype, {all.shape[0]})},
                                      {},
                                      reduce.node,
                                      reduce.device});
    return true;
  }

  ir::Program* program_;
  std::vector<int> uses_;
  std::vector<int> writers_;
  std::vector<Instruction> before_;
  // By the buffer that it pools.
  std::unordered_map<int, const Instruction*> poolings_;
  // By buffer, a gradient that was masked before it was spread, and what it was spread from.
  std::unordered_map<int, std::pair<View, View>> masked_;
};

}  // namespace

void MaskPooledGradients(ir::Program& program) {
  if (std::ranges::any_of(program.instructions, &Instruction::is<prim::PoolingGradient>))
    Masker(program).Run();
}

}  // namespace sluice::compiler
