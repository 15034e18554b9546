#include "sluice/ops/ragged/rows.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/composite.h"
#include "sluice/ops/filling.h"
#include "sluice/ops/joining.h"
#include "sluice/ops/logic.h"
#include "sluice/ops/math.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/ragged.h"
#include "sluice/ops/rearranging.h"
#include "sluice/ops/reductions.h"
#include "sluice/ops/scans.h"
#include "sluice/ops/segments.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/slicing.h"
#include "sluice/ops/sources.h"

namespace sluice::internal {
namespace {

constexpr std::string_view kRaggedRank = "_ragged_rank";

// The flat values of `x`, and then its splits, outermost first.
std::vector<Output> Parts(const Output& x) {
  if (x.ragged_rank() == 0) return {x};
  std::vector<Output> parts = x.operation().outputs();
  parts.erase(parts.begin());
  return parts;
}

Output Bundle(std::vector<Output> parts, std::string name = "rows",
              std::source_location location = std::source_location::current()) {
  if (parts.size() == 1) return parts[0];
  const Graph graph = parts[0].graph();
  const Attrs attrs = {{std::string(kRaggedRank), std::ssize(parts) - 1}};
  parts.insert(parts.begin(), Output(parts[0]));
  return graph.AddNode({"IdentityN", std::move(parts), attrs, std::move(name)}, location).output();
}

Output RequireRagged(const Output& x) {
  if (x.ragged_rank() == 0) throw InvalidArgument(x, " is not ragged");
  return x;
}

// The names of the nodes of a ragged source, all of them claimed.
struct PartNames {
  std::string Splits(int axis) const { return Message(whole, "row_splits_", axis, "/"); }
  std::string Values() const { return whole + "values/"; }

  std::string whole;
};

}  // namespace

void InferRagged(Node& node) {
  if (node.FindAttr(kRaggedRank) == nullptr) return;
  const auto ragged_rank = node.attr<std::int64_t>(kRaggedRank);
  if (ragged_rank < 1 || ragged_rank != std::ssize(node.outputs) - 2) {
    throw InvalidArgument("its inputs do not make a tensor with ", ragged_rank, " ragged axes");
  }
  const Shape& flat = node.outputs[1].shape;
  if (flat.rank() < 1) {
    throw InvalidArgument("values of shape ", flat, " cannot be cut into rows",
                          flat.has_rank() ? "" : ": the graph must know their rank");
  }
  const Shape& splits = node.outputs[2].shape;
  std::vector<std::int64_t> dims(ragged_rank + 1, Shape::kOpen);
  if (splits.rank() == 1 && splits[0] > 0) dims[0] = splits[0] - 1;
  dims.insert(dims.end(), flat.dims().begin() + 1, flat.dims().end());
  node.outputs[0] = {
      .dtype = node.outputs[1].dtype, .shape = dims, .ragged_rank = static_cast<int>(ragged_rank)};
  // Another tensor of that shape may be fed in its place, with other rows and more values.
  dims.erase(dims.begin(), dims.begin() + ragged_rank);
  node.outputs[1] = {.dtype = node.outputs[1].dtype, .shape = dims};
  for (std::size_t i = 2; i < node.outputs.size(); ++i) {
    TensorType& type = node.outputs[i];
    if (type.dtype != DType::kInt64) throw InvalidArgument("row splits must be int64");
    type = {.dtype = type.dtype,
            .shape = {i == 2 && splits.rank() == 1 ? splits[0] : Shape::kOpen}};
  }
}

Output Cut(const Output& values, const Output& splits) {
  std::vector<Output> parts = Parts(values);
  parts.insert(parts.begin() + 1, splits);
  return Bundle(std::move(parts));
}

Output CutLike(const Output& x, const Output& values) {
  std::vector<Output> parts = Parts(values);
  const std::vector<Output> outer = Parts(x);
  parts.insert(parts.begin() + 1, outer.begin() + 1, outer.end());
  return Bundle(std::move(parts));
}

std::vector<Operand> NestedSplits(const Output& x) {
  const std::vector<Output> parts = Parts(RequireRagged(x));
  return {parts.begin() + 1, parts.end()};
}

Output RaggedConstant(const Graph& graph, const Tensor& value, std::string_view name,
                      std::source_location location) {
  const PartNames names{graph.state().ClaimName(name.empty() ? "Const" : name) + "/"};
  std::vector<Output> parts = {Constant(graph, value.flat_values(), names.Values(), location)};
  for (const Tensor* level = &value; level->ragged_rank() > 0; level = &level->row_values()) {
    const int axis = value.ragged_rank() - level->ragged_rank();
    parts.push_back(Constant(graph, level->row_splits(), names.Splits(axis), location));
  }
  return Bundle(std::move(parts), names.whole, location);
}

Output Renamed(const Output& x, const std::string& name, std::source_location location) {
  return Bundle(Parts(x), name, location);
}

Output Compose(std::string_view name, std::string_view kind, const std::vector<Operand>& operands,
               const Composition& build) {
  const Composite op(kind, operands, name);
  try {
    std::vector<Output> inputs;
    inputs.reserve(operands.size());
    for (const Operand& operand : operands) inputs.push_back(op.Input(operand));
    return op.Result(build(inputs));
  } catch (const Error& error) {
    throw op.Blame(error);
  }
}

Output Checked(const Output& x, const Output& condition, std::string_view message) {
  const Operation check = AddOp("Assert", {ReduceAll(condition), Tensor(message)});
  std::vector<Output> parts = Parts(x);
  parts[0] = x.graph()
                 .AddNode({.op = "Identity", .inputs = {parts[0]}, .control_inputs = {check}})
                 .output();
  return Bundle(std::move(parts));
}

Output SharedSplits(const Output& x, const Output& y) {
  if (x == y) return RowSplits(x);
  const Output same = Equal(RowSplits(x), RowSplits(y)) & Equal(RowCount(x), RowCount(y));
  return Checked(RowSplits(x), same, "the ragged operands must have rows of the same lengths");
}

Output SplitsOfLengths(const Output& lengths) { return Pad(Cumsum(lengths), {{1, 0}}); }

Output SplitsOfIds(const Output& ids, const Output& rows) {
  return SplitsOfLengths(UnsortedSegmentSum(OnesLike(ids), ids, rows));
}

Output CountUpTo(const Output& count) { return Range(0, count); }

Output AsInt64(const Output& x) {
  if (!kIntegers.contains(x.dtype())) throw InvalidArgument(x, " must hold integers");
  return x.dtype() == DType::kInt64 ? x : Cast(x, DType::kInt64);
}

int KnownRank(const Output& x) {
  if (!x.shape().has_rank()) throw InvalidArgument("the graph must know the rank of ", x);
  return x.shape().rank();
}

Output ShapeStartingWith(const std::vector<Operand>& sizes, const Output& x, int axes) {
  return Concat({Stack(sizes), ShapeOf(x, {.dtype = DType::kInt64})[Slice{axes}]}, 0);
}

std::vector<int> KnownAxes(const Output& axes, int rank) {
  const auto& elements = axes.edge().type().elements;
  if (!axes.shape().is_fully_known() || std::ssize(elements) != axes.shape().num_elements() ||
      std::ranges::count(elements, std::optional<std::int64_t>()) > 0) {
    throw InvalidArgument("the axes of a ragged tensor must be given as constants");
  }
  std::vector<int> known;
  for (const auto& element : elements) {
    const int axis = ir::CheckedAxis(element.value_or(0), rank);
    if (std::ranges::count(known, axis) > 0) {
      throw InvalidArgument("axis ", axis, " is given more than once");
    }
    known.push_back(axis);
  }
  return known;
}

}  // namespace sluice::internal

namespace sluice {

Output RaggedPlaceholder(const Graph& graph, DType dtype, const Shape& shape, int ragged_rank,
                         std::string_view name, std::source_location location) {
  const auto dims = shape.dims();
  if (ragged_rank < 1 || ragged_rank >= shape.rank() ||
      std::ranges::count(dims.subspan(1, ragged_rank), Shape::kOpen) != ragged_rank) {
    throw internal::InvalidArgument("a placeholder of ragged rank ", ragged_rank,
                                    " needs -1 for that many axes after the first, but has shape ",
                                    shape);
  }
  const internal::PartNames names{graph.state().ClaimName(name.empty() ? "Placeholder" : name) +
                                  "/"};
  std::vector<Output> parts = {
      Placeholder(graph, dtype, Shape(dims.subspan(ragged_rank)), names.Values(), location)};
  for (int axis = 0; axis < ragged_rank; ++axis) {
    const std::int64_t size = dims[axis] == Shape::kOpen ? Shape::kOpen : dims[axis] + 1;
    parts.push_back(Placeholder(graph, DType::kInt64, {size}, names.Splits(axis), location));
  }
  return internal::Bundle(std::move(parts), names.whole, location);
}

Output FlatValues(const Output& x) { return internal::Parts(x)[0]; }

Output RowSplits(const Output& x) { return internal::Parts(internal::RequireRagged(x))[1]; }

Output RowValues(const Output& x) {
  std::vector<Output> parts = internal::Parts(internal::RequireRagged(x));
  parts.erase(parts.begin() + 1);
  return internal::Bundle(std::move(parts));
}

}  // namespace sluice
