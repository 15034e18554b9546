#include "sluice/ops/primitives/arithmetic.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/primitives/layout.h"

namespace sluice::ir {
namespace {

DType Widened(DType dtype) {
  if (kHalves.contains(dtype)) return DType::kFloat32;
  return kIntegers.contains(dtype) && SizeOf(dtype) < 4 ? DType::kInt32 : dtype;
}

DType ResultType(ScalarOp op, DType operand) {
  const bool is_double = operand == DType::kFloat64 || operand == DType::kComplex128;
  switch (Info(op).result) {
    case ScalarOpInfo::kBool:
      return DType::kBool;
    case ScalarOpInfo::kRealPart:
      if (!kComplexes.contains(operand)) return operand;
      return is_double ? DType::kFloat64 : DType::kFloat32;
    case ScalarOpInfo::kComplexPair:
      return is_double ? DType::kComplex128 : DType::kComplex64;
    default:
      return operand;
  }
}

void RequireImplemented(ScalarOp op, DType dtype) {
  if (!Info(op).dtypes.contains(dtype)) {
    throw internal::Failure(ErrorCode::kUnimplemented, "'", Info(op).name, "' does not take ",
                            dtype);
  }
}

bool Repeats(const Value& x, int axis) { return x.view.strides[axis] == 0 && x.size(axis) != 1; }

// The order in memory of the first input that is a transposed array, if none before it is dense.
// Computing in that order keeps a layout, such as channels-last, through element-wise work.
std::vector<int> LayoutToKeep(const Values& inputs) {
  for (const Value& input : inputs) {
    if (IsDense(input.view)) break;
    const auto order = MemoryOrder(input.view);
    const auto ones = std::ranges::count(input.shape(), Size(1));
    if (!order || std::ssize(*order) + ones != input.rank()) continue;
    std::vector<int> axes = AllAxes(input.rank());
    std::erase_if(axes, [&](int axis) { return input.size(axis) != 1; });
    axes.insert(axes.end(), order->begin(), order->end());
    return axes;
  }
  // Where every input repeats, as for all pairs of points, any order will do. A last axis of a few
  // coordinates would leave vectors mostly empty.
  const Sizes& shape = inputs[0].shape();
  const bool is_free = std::ranges::all_of(inputs, [](const Value& input) {
    return std::ranges::any_of(AllAxes(input.rank()),
                               [&](int axis) { return Repeats(input, axis); });
  });
  if (!is_free || shape.size() < 3 || shape.back().max() > 4) return {};
  std::vector<int> axes = AllAxes(inputs[0].rank());
  std::ranges::rotate(axes, axes.end() - 1);
  return axes;
}

// An array that is read many times over is worth copying first, so that its last axis is dense.
Value InOrderIfRepeated(const Value& x) {
  Value once = x;
  for (const int axis : AllAxes(x.rank())) {
    if (Repeats(x, axis)) once.view.shape[axis] = 1;
  }
  const bool is_strided = once.size(-1) != 1 && x.view.strides.back() != 1;
  return is_strided && once.shape() != x.shape() ? BroadcastTo(Copy(once), x.shape()) : x;
}

// `x` to a small constant power, without the function.
std::optional<Value> SmallPower(const Value& x, const Value& exponent) {
  const Tensor* constant = x.builder->program().buffers[exponent.view.buffer].constant.get();
  if (constant == nullptr || constant->num_elements() != 1 || !kFloats.contains(x.dtype())) {
    return std::nullopt;
  }
  const double power =
      x.dtype() == DType::kFloat32 ? constant->scalar<float>() : constant->scalar<double>();
  if (power == 2) return x * x;
  if (power == 3) return x * x * x;
  if (power == -1) return 1 / x;
  return std::nullopt;
}

Value EmitMap(ScalarOp op, Values inputs, DType dtype) {
  // Along an axis where every input repeats, so does the result.
  const Sizes shape = inputs[0].shape();
  for (const int axis : AllAxes(inputs[0].rank())) {
    if (!std::ranges::all_of(inputs, [&](const Value& x) { return Repeats(x, axis); })) continue;
    for (Value& input : inputs) input.view.shape[axis] = 1;
  }

  const std::vector<int> order = LayoutToKeep(inputs);
  if (!order.empty()) {
    for (Value& input : inputs) input = InOrderIfRepeated(Transpose(input, order));
  }
  Value result = inputs[0].builder->Emit(prim::Map{op}, inputs, {{dtype, inputs[0].shape()}})[0];
  return BroadcastTo(order.empty() ? result : Transpose(result, Inverse(order)), shape);
}

// What a maximum or minimum of no values of a narrow integer `dtype` is.
long double Extreme(ScalarOp op, DType dtype) {
  const std::int64_t span = std::int64_t{1} << (8 * SizeOf(dtype));
  const std::int64_t lowest = kSigned.contains(dtype) ? -span / 2 : 0;
  return op == ScalarOp::kMax ? lowest : lowest + span - 1;
}

}  // namespace

Value Apply(ScalarOp op, std::vector<Arg> args) {
  const auto operands = args | std::views::drop(op == ScalarOp::kSelect ? 1 : 0);
  const auto is_value = [](const Arg& arg) { return arg.value.builder != nullptr; };
  const Value& typed = std::ranges::find_if(operands, is_value)->value;
  Builder& builder = *typed.builder;
  const DType dtype = typed.dtype();
  const DType wide = op == ScalarOp::kSelect ? dtype : Widened(dtype);
  RequireImplemented(op, wide);
  for (Arg& arg : operands) {
    if (!is_value(arg)) arg.value = builder.Scalar(wide, arg.number);
    if (Widened(arg.value.dtype()) != Widened(dtype)) {
      throw internal::InvalidArgument("cannot combine ", dtype, " with ", arg.value.dtype());
    }
    arg.value = Cast(arg.value, wide);
  }

  Sizes shape = args[0].value.shape();
  for (const Arg& arg : args) shape = BroadcastShapes(builder, shape, arg.value.shape());
  Values inputs;
  inputs.reserve(args.size());
  for (const Arg& arg : args) inputs.push_back(BroadcastTo(arg.value, shape));
  const auto power = op == ScalarOp::kPow ? SmallPower(inputs[0], inputs[1]) : std::nullopt;
  const Value result = power ? *power : EmitMap(op, std::move(inputs), ResultType(op, wide));
  return result.dtype() == wide && wide != dtype ? Cast(result, dtype) : result;
}

Value Cast(const Value& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  RequireImplemented(ScalarOp::kCast, x.dtype());
  RequireImplemented(ScalarOp::kCast, dtype);
  return EmitMap(ScalarOp::kCast, {x}, dtype);
}

Value Widen(const Value& x) { return Cast(x, Widened(x.dtype())); }

Value Reduce(ScalarOp op, const Value& x, const std::vector<int>& axes) {
  RequireImplemented(op, Widened(x.dtype()));
  std::vector<int> kept;
  std::vector<int> row;
  Sizes kept_shape;
  Sizes shape = x.shape();
  for (const int axis : AllAxes(x.rank())) {
    if (std::ranges::count(axes, axis) > 0 && x.size(axis) != 1) {
      row.push_back(axis);
      shape[axis] = 1;
    } else {
      kept.push_back(axis);
      kept_shape.push_back(x.size(axis));
    }
  }
  if (row.empty()) return x;

  kept.insert(kept.end(), row.begin(), row.end());
  const Value wide = Widen(x);
  Value result = x.builder->Emit(prim::Reduce{op, static_cast<int>(row.size())},
                                 {Transpose(wide, kept)}, {{wide.dtype(), kept_shape}})[0];
  const bool is_extreme = op == ScalarOp::kMax || op == ScalarOp::kMin;
  if (is_extreme && kIntegers.contains(x.dtype()) && wide.dtype() != x.dtype()) {
    result = Apply(op, {result, Extreme(op, x.dtype())});
  }
  return Reshape(Cast(result, x.dtype()), shape);
}

}  // namespace sluice::ir
