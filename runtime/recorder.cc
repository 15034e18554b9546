#include "sluice/runtime/recorder.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <variant>

#include "sluice/graph/graph_state.h"
#include "sluice/graph/message.h"

namespace sluice::internal {
namespace {

namespace prim = ir::prim;

double Seconds(std::chrono::steady_clock::duration duration) {
  return std::chrono::duration<double>(duration).count();
}

double Count(const ir::Sizes& shape, const ir::SizeValues& sizes) {
  double count = 1;
  for (const ir::Size size : shape) count *= static_cast<double>(sizes(size));
  return count;
}

// An element that a view repeats counts once.
double Bytes(const std::vector<ir::View>& views, const ir::SizeValues& sizes) {
  double bytes = 0;
  for (const ir::View& view : views) {
    if (!kTensorTypes.contains(view.dtype)) continue;
    std::int64_t count = 1;
    for (int axis = 0; axis < view.rank(); ++axis) {
      const std::int64_t size = sizes(view.shape[axis]);
      count *= view.strides[axis] == 0 ? std::min<std::int64_t>(size, 1) : size;
    }
    bytes += static_cast<double>(count * SizeOf(view.dtype));
  }
  return bytes;
}

struct Traffic {
  double read = 0;
  double written = 0;
};

Traffic TrafficOf(const ir::Instruction& instruction, const ir::SizeValues& sizes) {
  if (!instruction.bodies().empty()) return {};
  // A scatter and a gather touch only the rows that their indices pick.
  if (instruction.is<prim::Scatter>()) {
    const ir::View& updates = instruction.inputs[2];
    const double rows = Count({instruction.inputs[1].shape[0], updates.shape[1]}, sizes) *
                        static_cast<double>(SizeOf(updates.dtype));
    return {2 * rows, rows};
  }
  if (const auto* update = instruction.as<prim::RowUpdate>()) {
    const double rows =
        Count(update->shape, sizes) *
        static_cast<double>(update->tables.size() * SizeOf(instruction.outputs[0].dtype));
    return {rows, rows};
  }
  const double written = Bytes(instruction.outputs, sizes);
  return {instruction.is<prim::Gather>() ? written : Bytes(instruction.inputs, sizes), written};
}

double LoopFlops(const prim::Loop& loop, const ir::Instruction& instruction,
                 const ir::SizeValues& sizes) {
  const double elements = Count(loop.shape, sizes);
  const double rows = Count({loop.shape.begin(), loop.shape.end() - loop.row_axes}, sizes);
  std::vector<bool> per_row;
  double flops = 0;
  for (const prim::Term& term : loop.terms) {
    if (term.kind == prim::Term::kLoad) {
      per_row.push_back(instruction.inputs[term.args[0]].shape.size() < loop.shape.size());
    } else if (term.kind == prim::Term::kReduce) {
      per_row.push_back(true);
      flops += elements;
    } else {
      per_row.push_back(
          std::ranges::all_of(term.operands(), [&](int arg) -> bool { return per_row[arg]; }));
      flops += per_row.back() ? rows : elements;
    }
  }
  return flops;
}

// The operations that the primitive's definition takes, however a kernel goes about it.
double Flops(const ir::Instruction& instruction, const ir::SizeValues& sizes) {
  const auto count = [&](const ir::View& view) { return Count(view.shape, sizes); };
  const auto last = [&](const ir::View& view) {
    return static_cast<double>(sizes(view.shape.back()));
  };
  const std::vector<ir::View>& in = instruction.inputs;
  const std::vector<ir::View>& out = instruction.outputs;
  if (const auto* loop = instruction.as<prim::Loop>()) return LoopFlops(*loop, instruction, sizes);
  if (instruction.is<prim::Fourier>()) return 5 * count(out[0]) * std::log2(last(out[0]));
  if (instruction.is<prim::Matmul>()) return 2 * count(out[0]) * last(in[0]);
  if (instruction.is<prim::Convolution>() || instruction.is<prim::FilterGradient>()) {
    return 2 * count(out[0]) * count(in[1]) / std::max(last(in[1]), 1.0);
  }
  if (const auto* pipeline = instruction.as<prim::Pipeline>()) {
    // The poolings among the stages count as free.
    double flops = 0;
    auto weights = in.begin() + 1;
    for (const auto& [primitive, inputs, shape] : pipeline->stages) {
      if (inputs > 0) flops += 2 * count(*weights) * static_cast<double>(shape[0] * shape[1]);
      weights += inputs;
    }
    return flops * static_cast<double>(sizes(in[0].shape[0]));
  }
  if (const auto* pooling = instruction.as<prim::Pooling>()) {
    double flops = count(out[0]);
    for (const prim::Slide& slide : pooling->slides) {
      flops *= static_cast<double>(sizes(slide.extent));
    }
    return flops;
  }
  return 0;
}

std::string Types(const std::vector<ir::View>& views, const ir::SizeValues& sizes) {
  std::vector<std::string> types;
  for (const ir::View& view : views) {
    types.push_back(Message(view.dtype, " (", Join(sizes(view.shape)), ")"));
  }
  return Join(types);
}

}  // namespace

void Recorder::Run(const PlanCache& plans, const std::shared_ptr<const CompiledPlan>& compiled,
                   executor::Frame& frame, executor::Observer* canceller) {
  const std::vector<const Node*>& nodes = plans.subgraph().nodes;
  const bool is_ours =
      nodes.empty() || profile_->graph.state().FindNode(nodes[0]->name) == nodes[0];
  // A run that an op makes counts as part of that op's step.
  if (!is_ours || running_ != nullptr) {
    frame.Run(canceller);
    return;
  }
  auto known = plans_.find(compiled);
  if (known == plans_.end()) {
    known = plans_.emplace(compiled, KnownPlan{DescribePlan(plans, *compiled, *profile_)}).first;
  }
  running_ = &known->second;
  const Scope run([this] { running_ = nullptr; });
  canceller_ = canceller;
  open_.clear();
  const Clock::time_point start = Clock::now();
  frame.Run(this);
  AddSpan(-1, start, Clock::now());
  ++profile_->runs;
}

void Recorder::StartSegment(const executor::Segment& segment, const executor::Binding& binding) {
  std::size_t& largest = running_->arena_bytes[&segment];
  std::size_t needed = 0;
  for (const auto& [arena, scratch_bytes] : binding.areas) needed += arena.bytes + scratch_bytes;
  const std::size_t bytes = std::max(largest, needed);
  profile_->arena_bytes += bytes - largest;
  largest = bytes;
}

void Recorder::StartStep() { open_.emplace_back().start = Clock::now(); }

void Recorder::EndStep(std::span<const ir::Instruction> instructions, const ir::SizeValues& sizes) {
  const Clock::time_point end = Clock::now();
  const auto [start, nested] = open_.back();
  open_.pop_back();
  // A batch is timed as a whole, so its instructions share the time by the bytes that they move.
  const auto weight = [](const Traffic& traffic) { return 1 + traffic.read + traffic.written; };
  double total_weight = 0;
  for (const ir::Instruction& instruction : instructions)
    total_weight += weight(TrafficOf(instruction, sizes));
  for (const ir::Instruction& instruction : instructions) {
    const Traffic traffic = TrafficOf(instruction, sizes);
    Profile::Step& step = profile_->steps[running_->steps.at(&instruction)];
    if (step.calls++ == 0) step.writes = Types(instruction.outputs, sizes);
    step.seconds += Seconds(end - start - nested) * weight(traffic) / total_weight;
    step.flops += Flops(instruction, sizes);
    step.bytes_read += traffic.read;
    step.bytes_written += traffic.written;
  }
  AddSpan(running_->steps.at(&instructions.front()), start, end);
  if (canceller_ != nullptr) canceller_->EndStep(instructions, sizes);
  if (!open_.empty()) open_.back().nested += Clock::now() - start;
}

void Recorder::AddSpan(int step, Clock::time_point start, Clock::time_point end) {
  if (profile_->spans.size() == Profile::kMostSpans) return;
  profile_->spans.push_back({step, Seconds(start - start_), Seconds(end - start)});
}

}  // namespace sluice::internal
