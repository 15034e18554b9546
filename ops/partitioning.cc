#include "sluice/ops/partitioning.h"

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

using internal::ShapeVector;

// `x` with one row for each element of `indices`.
Value AsRows(const Value& x, const Value& indices) {
  const char* const message =
      "the shape of the indices, {}, must be the start of that of the data, {}";
  Size fits = indices.rank() <= x.rank() ? 1 : 0;
  for (int axis = 0; fits != 0 && axis < indices.rank(); ++axis) {
    fits = And(fits, Equal(indices.size(axis), x.size(axis)));
  }
  x.builder->Require(fits, message, {indices.shape(), x.shape()});
  return Reshape(x, Joined({indices.count()}, SizesBetween(x, indices.rank(), x.rank())));
}

Values ExpandPartition(Expansion& op) {
  Builder& builder = op.builder();
  // Otherwise each partition would make a dense copy of its own.
  const Value rows = Dense(AsRows(op.input(0), op.input(1)));
  const std::int64_t count = std::ssize(op.node().outputs);
  if (count < 1) throw internal::InvalidArgument("there must be at least one partition");
  std::vector<Type> types;
  for (int i = 0; i < count; ++i) types.push_back({DType::kInt64, {builder.DataDependentSize()}});
  const auto members = [count](std::span<const Tensor> inputs) {
    std::vector<std::vector<std::int64_t>> lists(count);
    for (std::int64_t row = 0; const std::int32_t partition : inputs[0].values<std::int32_t>()) {
      if (partition < 0 || partition >= count) {
        throw internal::InvalidArgument("partition ", partition, " is not in [0, ", count, ")");
      }
      lists[partition].push_back(row++);
    }
    return std::vector<Tensor>(lists.begin(), lists.end());
  };
  Values parts = builder.HostCall({op.input(1)}, types, members);
  for (Value& part : parts) part = GatherAlong(rows, part, 0);
  return parts;
}

Values ExpandStitch(Expansion& op) {
  Builder& builder = op.builder();
  const int count = static_cast<int>(op.inputs().size() / 2);
  Values parts;
  Value last = builder.Scalar(DType::kInt32, -1);
  for (int i = 0; i < count; ++i) {
    const Value& indices = op.input(i);
    parts.push_back(AsRows(op.input(count + i), indices));
    if (indices.count() == 0) continue;
    builder.Check(indices >= 0, "an index is negative");
    last = Max(last, Reshape(Reduce(ScalarOp::kMax, indices, AllAxes(indices.rank())), {}));
  }
  parts = WithSameShape(parts, "the rows of the parts", 0);
  Sizes shape = parts[0].shape();
  shape[0] = Max(builder.Elements(last)[0] + 1, 0);
  Value result = ZerosOf(parts[0], shape);
  for (int i = 0; i < count; ++i) result = Scatter(ScalarOp::kCast, result, op.input(i), parts[i]);
  return {result};
}

Values ExpandInvertPermutation(Expansion& op) {
  const Value& x = op.input(0);
  const Value positions = op.builder().Iota(x.dtype(), x.size(0));
  const Value inverse = Scatter(ScalarOp::kCast, positions, x, positions);
  op.builder().Check(Equal(GatherAlong(inverse, x, 0), positions),
                     "an index occurs more than once");
  return {inverse};
}

// 0, 1, 2... from `first` on, in the shape of `like`.
Output Numbered(const Output& like, const Operand& first) {
  return Reshape(Range(0, NumElements(like)) + first, ShapeVector(like));
}

void PartitionGradient(Backprop& op) {
  const std::vector<Output> rows =
      DynamicPartition(Numbered(op.input(1), 0), op.input(1), op.output_count());
  std::vector<Operand> parts;
  for (int i = 0; i < op.output_count(); ++i) parts.emplace_back(op.gradient(i));
  op.Give(0, Reshape(DynamicStitch({rows.begin(), rows.end()}, parts), ShapeVector(op.input(0))));
}

// An entry that a later one replaced has no effect, so stitching their numbers tells which count.
void StitchGradient(Backprop& op) {
  const int count = op.input_count() / 2;
  std::vector<Operand> indices;
  std::vector<Operand> numbers;
  Operand first = 0;
  for (int i = 0; i < count; ++i) {
    indices.emplace_back(op.input(i));
    numbers.emplace_back(Numbered(op.input(i), first));
    first = NumElements(op.input(i)) + first;
  }
  const Output winners = DynamicStitch(indices, numbers);
  const Output shape = ShapeVector(op.output());
  const Output zeros =
      internal::ZerosShaped(Concat({std::vector{1}, shape[Slice{1}]}, 0), op.output());
  const Output rows = Concat({zeros, op.gradient()}, 0);
  for (int i = 0; i < count; ++i) {
    if (!op.wants(count + i)) continue;
    const Output won = Equal(Gather(winners, indices[i]), numbers[i]);
    op.Give(count + i, Gather(rows, Select(won, indices[i] + 1, 0)));
  }
}

OpDef Stitch(std::string name) {
  return {.name = std::move(name),
          .inputs = {"indices: N * int32", "data: N * T"},
          .outputs = {"merged: T"},
          .attrs = {{"T", kTensorTypes}},
          .expand = ExpandStitch,
          .gradient = StitchGradient};
}

const internal::Registration kOps({
    {.name = "DynamicPartition",
     .inputs = {"data: T", "partitions: int32"},
     .outputs = {"outputs: num_partitions * T"},
     .attrs = {{"T", kTensorTypes}},
     .expand = ExpandPartition,
     .gradient = PartitionGradient},
    Stitch("DynamicStitch"),
    Stitch("ParallelDynamicStitch"),
    {.name = "InvertPermutation",
     .inputs = {"x: T rank 1"},
     .outputs = {"y: T"},
     .attrs = {{"T", kIndices, DType::kInt32}},
     .expand = ExpandInvertPermutation,
     .gradient = ZeroGradient},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

std::vector<Output> DynamicPartition(const Operand& x, const Operand& partitions, int count,
                                     std::string_view name) {
  return AddOp("DynamicPartition", {x, partitions}, {{"num_partitions", count}}, name).outputs();
}

Output DynamicStitch(const std::vector<Operand>& indices, const std::vector<Operand>& parts,
                     std::string_view name) {
  std::vector<Operand> operands = indices;
  operands.insert(operands.end(), parts.begin(), parts.end());
  return AddOp("DynamicStitch", operands, {{"N", std::ssize(parts)}}, name).output();
}

Output InvertPermutation(const Operand& x, std::string_view name) {
  return AddOp("InvertPermutation", {x}, {}, name).output();
}

}  // namespace sluice
