#include "sluice/runtime/workers/collectives.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/math.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/slicing.h"
#include "sluice/runtime/workers/bucket.h"
#include "sluice/runtime/workers/communicator.h"
#include "sluice/runtime/workers/mpi_calls.h"

namespace sluice {
namespace {

namespace mpi = internal::mpi;
using internal::Communicator;
using internal::Message;
using ir::Expansion;
using ir::Values;
using Inputs = std::span<const Tensor>;

constexpr DTypeSet kPlain = kNumbers | DType::kBool;

// A line for the node, and one for each tensor.
std::string Describe(const Node& node, Inputs tensors, int first_axis = 0) {
  std::string text = Message("reached '", node.name, "'");
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const Shape shape(tensors[i].shape().dims().subspan(first_axis));
    text += Message("\n'", node.inputs[i].name(), "' as ", tensors[i].dtype(),
                    first_axis > 0 ? " with rows" : "", " of shape ", shape);
  }
  return text;
}

struct PendingSum final : Opaque {
  explicit PendingSum(Communicator::Ticket ticket) : ticket(std::move(ticket)) {}

  Communicator::Ticket ticket;
};

std::vector<Tensor> StartSumKernel(const Node& node, Inputs tensors) {
  Communicator& workers = Communicator::Current();
  if (node.attr<bool>("is_training") && workers.count() > 1 && !workers.has_shared_variables) {
    throw internal::Failure(
        ErrorCode::kFailedPrecondition,
        "the workers would train from different values; first run BroadcastVariables(graph)");
  }
  std::int64_t count = 0;
  for (const Tensor& tensor : tensors) count += tensor.num_elements();
  Tensor flat = Tensor::Uninitialized(tensors[0].dtype(), {count});
  auto* next = static_cast<std::byte*>(flat.mutable_data());
  for (const Tensor& tensor : tensors)
    next = std::copy_n(static_cast<const std::byte*>(tensor.data()), tensor.num_bytes(), next);
  auto sum = [flat = std::move(flat)]() mutable {
    mpi::Sum(flat);
    return std::vector{flat};
  };
  return {Tensor::Holding(
      std::make_shared<const PendingSum>(workers.Start(Describe(node, tensors), std::move(sum))))};
}

Values ExpandStartSum(Expansion& op) {
  if (op.inputs().empty()) throw internal::InvalidArgument("it needs a tensor");
  return op.builder().HostCall(
      op.inputs(), {{DType::kVariant, {}}},
      [&node = op.node()](Inputs tensors) { return StartSumKernel(node, tensors); });
}

// The inputs after the first only give the shapes.
Values ExpandFinishSum(Expansion& op) {
  const std::span likes = std::span(op.inputs()).subspan(1);
  ir::Size count = 0;
  for (const ir::Value& like : likes) count = count + like.count();
  const ir::Value flat =
      op.builder().HostCall({op.input(0)}, {{op.attr<DType>("T"), {count}}}, [](Inputs inputs) {
        const auto* pending = dynamic_cast<const PendingSum*>(&inputs[0].opaque());
        if (pending == nullptr)
          throw internal::InvalidArgument("it needs a sum that has been started");
        return Communicator::Current().Finish(pending->ticket);
      })[0];
  Values sums;
  ir::Size start = 0;
  for (const ir::Value& like : likes) {
    sums.push_back(Reshape(Narrow(flat, 0, start, like.count()), like.shape()));
    start = start + like.count();
  }
  return sums;
}

void InferFinishSum(Node& node) {
  for (std::size_t i = 0; i < node.outputs.size(); ++i)
    node.outputs[i].shape = node.inputs[i + 1].type().shape;
}

void SumGradient(Backprop& op) {
  for (int i = 0; i < op.output_count(); ++i) op.Give(i + 1, AllReduceSum(op.gradient(i)));
}

Values ExpandBroadcast(Expansion& op) {
  const ir::Value& x = op.input(0);
  return op.builder().HostCall({x}, {{x.dtype(), x.shape()}}, [&node = op.node()](Inputs inputs) {
    Communicator& workers = Communicator::Current();
    const auto root = node.attr<std::int64_t>("root");
    if (root < 0 || root >= workers.count())
      throw internal::InvalidArgument("there is no worker ", root, " among ", workers.count());
    std::vector<Tensor> values =
        workers.Run(Message(Describe(node, inputs), "\nthe root ", root), [&] {
          Tensor copy = inputs[0].Clone();
          mpi::Broadcast(copy, static_cast<int>(root));
          return std::vector{copy};
        });
    if (node.attr<bool>("is_variable")) workers.has_shared_variables = true;
    return values;
  });
}

void BroadcastGradient(Backprop& op) {
  // Every worker takes part in the sum, so the others cannot simply give zeros.
  op.Give(0, AllReduceSum(op.gradient()) *
                 (op.attr<std::int64_t>("root") == Communicator::Current().rank() ? 1 : 0));
}

Values ExpandGather(Expansion& op) {
  const ir::Value& x = op.input(0);
  RequireRankAtLeast(x, 1, "the input");
  ir::Sizes shape = x.shape();
  shape[0] = op.builder().DataDependentSize();
  return op.builder().HostCall(
      {x}, {{x.dtype(), shape}, {DType::kInt64, {2}}},
      [&node = op.node()](Inputs inputs) -> std::vector<Tensor> {
        Communicator& workers = Communicator::Current();
        const std::vector<Tensor> gathered =
            workers.Run(Describe(node, inputs, 1), [&] { return mpi::GatherRows(inputs[0]); });
        const auto counts = gathered[1].values<std::int64_t>();
        const std::int64_t begin = std::reduce(counts.begin(), counts.begin() + workers.rank());
        return {gathered[0], Tensor{begin, begin + counts[workers.rank()]}};
      });
}

void GatherGradient(Backprop& op) {
  const Output own = op.output(1);
  op.Give(0, AllReduceSum(op.gradient())[Slice{own[0], own[1]}]);
}

const internal::Registration kOps({
    {.name = "WorkersStartSum",
     .inputs = {"inputs: N * T"},
     .outputs = {"pending: variant"},
     .attrs = {{"T", mpi::kSummable}, {"is_training", false}},
     .expand = ExpandStartSum,
     .has_effect = true,
     .gradient = ZeroGradient},
    {.name = "WorkersFinishSum",
     .inputs = {"pending: variant", "inputs: N * T"},
     .outputs = {"sums: N * T"},
     .attrs = {{"T", mpi::kSummable}},
     .expand = ExpandFinishSum,
     .infer = InferFinishSum,
     .has_effect = true,
     .gradient = SumGradient},
    {.name = "WorkersBroadcast",
     .inputs = {"input: T"},
     .outputs = {"output: T"},
     .attrs = {{"T", kPlain}, {"root", 0}, {"is_variable", false}},
     .expand = ExpandBroadcast,
     .has_effect = true,
     .gradient = BroadcastGradient},
    {.name = "WorkersGather",
     .inputs = {"input: T"},
     .outputs = {"output: T", "own_rows: int64 rank 1"},
     .attrs = {{"T", kPlain}},
     .expand = ExpandGather,
     .has_effect = true,
     .gradient = GatherGradient},
});

}  // namespace

Operation internal::StartSum(const std::vector<Output>& tensors,
                             const std::vector<Operation>& after, bool is_training,
                             std::string_view name) {
  return tensors.at(0).graph().AddNode({"WorkersStartSum",
                                        tensors,
                                        {{"is_training", is_training}, {"_urgent", true}},
                                        std::string(name),
                                        after});
}

std::vector<Output> internal::FinishSum(const Operation& start, std::string_view name) {
  std::vector<Operand> operands = {start.output()};
  for (const Edge& input : start.node().inputs)
    operands.emplace_back(Output({start.graph(), input.node}, input.index));
  return AddOp("WorkersFinishSum", operands, {}, name).outputs();
}

Output AllReduceSum(const Operand& x, std::string_view name) {
  const DType dtype = internal::DTypeOf(x);
  if (!mpi::kSummable.contains(dtype) && kReals.contains(dtype)) {
    return Cast(AllReduceSum(Cast(x, kHalves.contains(dtype) ? DType::kFloat32 : DType::kInt64)),
                dtype, name);
  }
  return internal::FinishSum(AddOp("WorkersStartSum", {x}, {}, "AllReduce"), name)[0];
}

Output AllReduceMean(const Operand& x, std::string_view name) {
  return RealDiv(AllReduceSum(x), Communicator::Current().count(), name);
}

Output Broadcast(const Operand& x, int root, std::string_view name) {
  return AddOp("WorkersBroadcast", {x}, {{"root", root}}, name.empty() ? "Broadcast" : name)
      .output();
}

Output AllGather(const Operand& x, std::string_view name) {
  return AddOp("WorkersGather", {x}, {}, name.empty() ? "AllGather" : name).output();
}

}  // namespace sluice
