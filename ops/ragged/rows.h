// What ragged ops are built from. Internal to the library.
// A ragged tensor is dense tensors bundled by one node, and an op on it is TensorFlow's own ops on
// those, so a saved graph runs there too.
#ifndef SLUICE_OPS_RAGGED_ROWS_H_
#define SLUICE_OPS_RAGGED_ROWS_H_

#include <functional>
#include <optional>
#include <source_location>
#include <span>
#include <string_view>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/graph/op_def.h"
#include "sluice/ops/operand.h"
#include "sluice/ops/slicing.h"

namespace sluice::internal {

// Gives the types of a bundle: an IdentityN node with the attribute "_ragged_rank".
void InferRagged(Node& node);

// The ragged tensor that valid int64 `splits` cut from `values`.
Output Cut(const Output& values, const Output& splits);
// The splits of `x` on `values`, which are known to be as many as its flat values.
Output CutLike(const Output& x, const Output& values);
// The row splits of each ragged axis, outermost first.
std::vector<Operand> NestedSplits(const Output& x);
// A Const node for each part of a ragged value.
Output RaggedConstant(const Graph& graph, const Tensor& value, std::string_view name,
                      std::source_location location);

// The ragged `x` under another name.
Output Renamed(const Output& x, const std::string& name, std::source_location location);

// Runs `build` within a Composite, on the operands as Outputs.
using Composition = std::function<Output(const std::vector<Output>& inputs)>;
Output Compose(std::string_view name, std::string_view kind, const std::vector<Operand>& operands,
               const Composition& build);

// `x`, after a check that all of `condition` is true.
Output Checked(const Output& x, const Output& condition, std::string_view message);
// The splits of `x`, after a check that `y` has the same.
Output SharedSplits(const Output& x, const Output& y);

// Between the ways to describe rows, all as int64 vectors.
Output SplitsOfLengths(const Output& lengths);
Output SplitsOfIds(const Output& ids, const Output& rows);
// 0, 1... count - 1, in the dtype of `count`.
Output CountUpTo(const Output& count);
Output AsInt64(const Output& x);
// The rank of `x`, which the graph must know.
int KnownRank(const Output& x);
// The shape of the dense `x` with its first `axes` sizes replaced by `sizes`.
Output ShapeStartingWith(const std::vector<Operand>& sizes, const Output& x, int axes);

// The ragged counterpart of an op: takes its inputs and attributes, and gives its one output.
using RaggedRule = Output (*)(const NodeSpec& op);

// Adds the nodes that do what `spec` asks for, given that an input is ragged. Gives nothing if the
// op is not element-wise and has no rule.
std::optional<Output> AddRaggedOp(const NodeSpec& spec, std::source_location location);

// `op` with other inputs.
Output Reapply(const NodeSpec& op, const std::vector<Operand>& inputs);
// The attribute of `op`, or its default.
template <typename T>
T AttrOf(const NodeSpec& op, std::string_view name) {
  return Node{.def = FindOp(op.op), .attrs = op.attrs}.attr<T>(name);
}
// The constant axes in `axes`, as numbers in [0, rank).
std::vector<int> KnownAxes(const Output& axes, int rank);

// The rules, which dispatch.cc lists by op.
Output RaggedElementwise(const NodeSpec& op);
Output RaggedReduction(const NodeSpec& op);
Output RaggedMean(const NodeSpec& op);
Output RaggedSoftmax(const NodeSpec& op);
Output RaggedSegments(const NodeSpec& op);
Output RaggedConcat(const NodeSpec& op);
Output RaggedStack(const NodeSpec& op);
Output RaggedExpandDims(const NodeSpec& op);
Output RaggedTile(const NodeSpec& op);
Output RaggedGather(const NodeSpec& op);
Output RaggedReverse(const NodeSpec& op);

// Map() for ragged rows.
Output RaggedMap(const std::function<Output(const Output& row)>& function, const Operand& rows);

// Output::operator[] for any tensor, and for a ragged one.
Output Indexed(const Output& x, std::span<const Index> indices);
Output RaggedIndexed(const Output& x, std::span<const Index> indices);

}  // namespace sluice::internal

#endif  // SLUICE_OPS_RAGGED_ROWS_H_
