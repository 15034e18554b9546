#include "sluice/ops/primitives/arithmetic.h"

#include <algorithm>
#include <cstdint>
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
  return {};
}

Value EmitMap(ScalarOp op, Values inputs, DType dtype) {
  const std::vector<int> order = LayoutToKeep(inputs);
  if (!order.empty()) {
    for (Value& input : inputs) input = Transpose(input, order);
  }
  Value result = inputs[0].builder->Emit(prim::Map{op}, inputs, {{dtype, inputs[0].shape()}})[0];
  return order.empty() ? result : Transpose(result, Inverse(order));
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
  const Value result = EmitMap(op, std::move(inputs), ResultType(op, wide));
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
