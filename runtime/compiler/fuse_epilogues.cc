#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "sluice/runtime/compiler/buffer_uses.h"
#include "sluice/runtime/compiler/passes.h"

namespace sluice::compiler {
namespace {

using ir::Instruction;
using ir::ScalarOp;
using ir::View;
using ir::prim::Epilogue;

constexpr std::size_t kWeights = 1;
constexpr std::size_t kBias = 2;

Epilogue* EpilogueOf(Instruction& instruction) {
  if (auto* matmul = instruction.as<ir::prim::Matmul>()) return &matmul->epilogue;
  if (auto* convolution = instruction.as<ir::prim::Convolution>()) return &convolution->epilogue;
  return nullptr;
}

// `operand`, which has a value for each of `output`'s, as a vector along the output's last axis, if
// it is one that repeats.
std::optional<View> PerChannel(const View& operand, const View& output) {
  const ir::Size channels = output.shape.back();
  const ir::Size rows = ir::Product({output.shape.begin(), output.shape.end() - 1});
  std::optional<View> matrix = Reshaped(operand, {rows, channels});
  if (!matrix || (rows != 1 && matrix->strides[0] != 0)) return std::nullopt;
  matrix->shape = {channels};
  matrix->strides = {matrix->strides[1]};
  return matrix;
}

class Fuser {
 public:
  explicit Fuser(ir::Program& program) : program_(&program), uses_(UseCounts(program)) {
    for (const ir::Buffer& buffer : program.buffers) fixed_.push_back(buffer.constant != nullptr);
  }

  void Run() {
    for (Instruction& instruction : std::exchange(program_->instructions, {})) {
      if (!instruction.is<ir::prim::Map>() ||
          (!Absorb(instruction, 0) && !Absorb(instruction, 1))) {
        Append(std::move(instruction));
      }
    }
    for (std::optional<Instruction>& instruction : output_) {
      if (instruction) program_->instructions.push_back(*std::move(instruction));
    }
  }

 private:
  void Append(Instruction instruction) {
    if (EpilogueOf(instruction) != nullptr && instruction.outputs[0].dtype == DType::kFloat32) {
      contractions_[instruction.outputs[0].buffer] = output_.size();
    }
    if (instruction.is<ir::prim::Map>() && uses_[instruction.outputs[0].buffer] == 1) {
      is_fleeting_.insert(instruction.outputs[0].buffer);
    }
    if (instruction.is<ir::prim::Gather>()) is_gathered_.insert(instruction.outputs[0].buffer);
    output_.emplace_back(std::move(instruction));
  }

  // Moves the contraction that gives input `side` of `map` to the place of `map`, if it can do that
  // work too.
  bool Absorb(const Instruction& map, std::size_t side) {
    if (map.inputs.size() != 2) return false;
    const View& product = map.inputs[side];
    const auto found = contractions_.find(product.buffer);
    if (found == contractions_.end() || uses_[product.buffer] != 1 || !program_->IsWhole(product)) {
      return false;
    }
    Instruction fused = output_[found->second].value();  // NOLINT(*-unchecked-optional-access)
    if (fused.device != map.device) return false;
    const ScalarOp op = map.as<ir::prim::Map>()->op;
    if ((op == ScalarOp::kSub && side == 1) || !Extend(fused, op, map.inputs[1 - side]))
      return false;
    output_[found->second].reset();
    fused.outputs[0].buffer = map.outputs[0].buffer;
    Append(std::move(fused));
    return true;
  }

  bool Extend(Instruction& fused, ScalarOp op, const View& operand) {
    Epilogue& epilogue = *EpilogueOf(fused);
    if (op == ScalarOp::kMax || op == ScalarOp::kMin) return Clamp(epilogue, op, operand);
    if (epilogue != Epilogue{.bias = epilogue.bias}) return false;
    const View& output = fused.outputs[0];
    // Cores share the columns of a single row, and would each wait for a fresh operand to reach
    // them.
    if (Product(output.shape) == output.shape.back() && is_gathered_.contains(operand.buffer))
      return false;
    const std::optional<View> vector = PerChannel(operand, output);
    if (vector && op == ScalarOp::kMul) return Scale(fused, *vector);
    if (vector && (op == ScalarOp::kAdd || op == ScalarOp::kSub)) {
      Shift(fused, op, *vector);
      return true;
    }
    // The loop that computes an operand for this sum alone can add it without storing it.
    if (op != ScalarOp::kAdd || !IsDense(operand) || is_fleeting_.contains(operand.buffer))
      return false;
    View residual = ir::DenseView(operand.buffer, operand.dtype, output.shape);
    residual.offset = operand.offset;
    fused.inputs.push_back(std::move(residual));
    epilogue.residual = true;
    return true;
  }

  bool Clamp(Epilogue& epilogue, ScalarOp op, const View& operand) const {
    const Tensor* constant = program_->buffers[operand.buffer].constant.get();
    if (constant == nullptr || constant->num_elements() != 1) return false;
    const auto bound = constant->scalar<float>();
    if (std::isnan(bound) || bound < epilogue.lower || bound > epilogue.upper) return false;
    (op == ScalarOp::kMax ? epilogue.lower : epilogue.upper) = bound;
    return true;
  }

  bool Scale(Instruction& fused, const View& scale) {
    const bool repeats = fused.is<ir::prim::Matmul>() && fused.inputs[kWeights].rank() > 2;
    const auto is_fixed = [&](const View& view) -> bool { return fixed_[view.buffer]; };
    if (repeats || !IsOrdinary(scale) ||
        !std::all_of(fused.inputs.begin() + kWeights, fused.inputs.end(), is_fixed)) {
      return false;
    }
    for (std::size_t i = kWeights; i < fused.inputs.size(); ++i) {
      View spread = scale;
      spread.shape = fused.inputs[i].shape;
      spread.strides.insert(spread.strides.begin(), spread.shape.size() - 1, 0);
      fused.inputs[i] = Compute(ScalarOp::kMul, {fused.inputs[i], spread}, fused);
    }
    return true;
  }

  // Whether `scale` is a constant that weights can be multiplied by without overflow or underflow.
  bool IsOrdinary(const View& scale) const {
    const Tensor* constant = program_->buffers[scale.buffer].constant.get();
    return constant != nullptr && std::ranges::all_of(constant->values<float>(), [](float value) {
             return value == 0 || (std::abs(value) > 1e-15F && std::abs(value) < 1e15F);
           });
  }

  void Shift(Instruction& fused, ScalarOp op, const View& shift) {
    if (std::exchange(EpilogueOf(fused)->bias, true)) {
      fused.inputs[kBias] = Compute(op, {fused.inputs[kBias], shift}, fused);
    } else if (op == ScalarOp::kSub) {
      fused.inputs.push_back(Compute(ScalarOp::kNeg, {shift}, fused));
    } else {
      fused.inputs.push_back(IsDense(shift) ? shift : Compute(ScalarOp::kCast, {shift}, fused));
    }
  }

  View Compute(ScalarOp op, std::vector<View> inputs, const Instruction& origin) {
    View output = program_->AddBuffer(DType::kFloat32, inputs[0].shape);
    uses_.push_back(1);
    fixed_.push_back(std::ranges::all_of(inputs, [&](const View& v) { return fixed_[v.buffer]; }));
    Append({.primitive = ir::prim::Map{op},
            .inputs = std::move(inputs),
            .outputs = {output},
            .node = origin.node,
            .device = origin.device});
    return output;
  }

  ir::Program* program_;
  std::vector<int> uses_;
  // By buffer, whether it follows from constants alone.
  std::vector<bool> fixed_;
  // The results of Maps that have one use.
  std::unordered_set<int> is_fleeting_;
  std::unordered_set<int> is_gathered_;
  std::vector<std::optional<Instruction>> output_;
  // By the buffer that it writes, where a float32 contraction is in `output_`.
  std::unordered_map<int, std::size_t> contractions_;
};

}  // namespace

void FuseEpilogues(ir::Program& program) { Fuser(program).Run(); }

}  // namespace sluice::compiler
