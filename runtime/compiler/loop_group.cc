#include "sluice/runtime/compiler/loop_group.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <ranges>
#include <unordered_map>
#include <utility>
#include <vector>

namespace sluice::compiler {
namespace {

using ir::Sizes;
using ir::View;
using ir::prim::Term;

// The sizes that `instruction` reduces over; none for a Map.
Sizes RowOf(const ir::Instruction& instruction) {
  const auto* reduce = instruction.as<ir::prim::Reduce>();
  const Sizes& shape = instruction.inputs[0].shape;
  return {shape.end() - (reduce != nullptr ? reduce->axes : 0), shape.end()};
}

// Whether a Reduce goes down many rows of memory, as for the gradient of a bias. What follows it is
// then small. Apart from that, it can run where its input is made, rather than with a late update.
bool SumsColumns(const ir::Instruction& reduce) {
  const View& input = reduce.inputs[0];
  return Product(RowOf(reduce)).max() > 32 && input.strides.back() != 1 &&
         std::ranges::count(input.strides, ir::Size(1)) > 0;
}

Sizes Pick(const Sizes& shape, const std::vector<int>& axes) {
  Sizes picked;
  for (const int axis : axes) picked.push_back(shape[axis]);
  return picked;
}

// `view` under `shape`, so that its elements in row-major order run along `axes` and repeat along
// the others.
std::optional<View> Spread(const View& view, const Sizes& shape, const std::vector<int>& axes) {
  std::optional<View> spread = Reshaped(view, Pick(shape, axes));
  if (!spread) return std::nullopt;
  const Sizes strides = std::exchange(spread->strides, Sizes(shape.size(), 0));
  for (std::size_t i = 0; i < axes.size(); ++i) spread->strides[axes[i]] = strides[i];
  spread->shape = shape;
  return spread;
}

// The axes from `first` on whose size is not 1.
std::vector<int> AxesFrom(const Sizes& shape, int first) {
  std::vector<int> axes;
  for (int axis = first; axis < std::ssize(shape); ++axis) {
    if (shape[axis] != 1) axes.push_back(axis);
  }
  return axes;
}

View WithoutRow(View view, int row_axes) {
  view.shape.resize(view.shape.size() - row_axes);
  view.strides.resize(view.shape.size());
  return view;
}

}  // namespace

LoopGroup::LoopGroup(const ir::Instruction& last) : shape_(last.inputs[0].shape) {
  const Sizes row = RowOf(last);
  row_axes_ = static_cast<int>(row.size());
  members_.push_back({&last, last.inputs, Repeated(last.outputs[0], row), !row.empty(), true});
}

bool LoopGroup::TryAdd(const Candidate& candidate) {
  const ir::Instruction& instruction = candidate.instruction;
  if (instruction.device != members_.front().instruction->device) return false;
  const Sizes reduced = RowOf(instruction);
  View use = candidate.use;
  std::optional<std::vector<int>> order = MemoryOrder(use);
  if (!order || use.offset != 0 ||
      Product(Pick(use.shape, *order)) != Product(instruction.outputs[0].shape)) {
    return false;
  }

  // Where the use repeats values, it must do so along exactly the row.
  const bool adds_row =
      !reduced.empty() && row_axes_ == 0 && order->size() == AxesFrom(use.shape, 0).size();
  if (adds_row && SumsColumns(instruction)) return false;
  if (adds_row) use = Repeated(std::move(use), reduced);
  std::vector<int> row = AxesFrom(use.shape, 0);
  std::erase_if(row, [&](int axis) { return use.strides[axis] != 0; });
  int row_axes = row_axes_;
  if (!row.empty()) {
    if (row_axes == 0) row_axes = use.rank() - row.front();
    if (row != AxesFrom(use.shape, use.rank() - row_axes)) return false;
  }
  if (!reduced.empty()) {
    if (row.empty() || Product(Pick(use.shape, row)) != Product(reduced)) return false;
    order->insert(order->end(), row.begin(), row.end());
  } else if (!row.empty() && !candidate.follows_reduce) {
    return false;
  }

  Member member{&instruction, {}, use, !row.empty(), candidate.is_stored};
  for (const View& input : instruction.inputs) {
    std::optional<View> spread = Spread(input, use.shape, *order);
    if (!spread) return false;
    member.inputs.push_back(*std::move(spread));
  }
  if (adds_row) AddRow(reduced);
  row_axes_ = row_axes;
  members_.push_back(std::move(member));
  return true;
}

void LoopGroup::AddRow(const Sizes& row) {
  shape_.insert(shape_.end(), row.begin(), row.end());
  for (Member& member : members_) {
    for (View& input : member.inputs) input = Repeated(std::move(input), row);
    member.output = Repeated(std::move(member.output), row);
    member.per_row = true;
  }
}

ir::Instruction LoopGroup::Emit() const {
  const ir::Instruction& last = *members_.front().instruction;
  ir::Instruction fused{.node = last.node, .device = last.device};
  ir::prim::Loop loop{.shape = shape_, .row_axes = row_axes_};
  const auto add = [&](const Term& term) {
    loop.terms.push_back(term);
    return static_cast<int>(loop.terms.size()) - 1;
  };
  // By buffer, the term that computes it or the terms that load it.
  std::unordered_map<int, int> computed;
  std::unordered_multimap<int, int> loads;
  const auto term_for = [&](View view) {
    if (const auto found = computed.find(view.buffer); found != computed.end())
      return found->second;
    for (auto [load, end] = loads.equal_range(view.buffer); load != end; ++load) {
      if (SameLayout(fused.inputs[loop.terms[load->second].args[0]], view)) return load->second;
    }
    const int term = add({Term::kLoad, {}, view.dtype, {static_cast<int>(fused.inputs.size())}});
    loads.emplace(view.buffer, term);
    fused.inputs.push_back(std::move(view));
    return term;
  };

  for (const Member& member : members_ | std::views::reverse) {
    const auto* map = member.instruction->as<ir::prim::Map>();
    Term term{.kind = map != nullptr ? Term::kMap : Term::kReduce,
              .op = map != nullptr ? map->op : member.instruction->as<ir::prim::Reduce>()->op,
              .dtype = member.output.dtype};
    for (std::size_t i = 0; i < member.inputs.size(); ++i) {
      term.args[i] = term_for(WithoutRow(member.inputs[i], map && member.per_row ? row_axes_ : 0));
    }
    const bool is_copy = term.op == ir::ScalarOp::kCast && member.inputs[0].dtype == term.dtype;
    const int result = computed[member.output.buffer] = is_copy ? term.args[0] : add(term);
    if (!member.is_stored) continue;
    loop.stores.push_back(result);
    fused.outputs.push_back(WithoutRow(member.output, member.per_row ? row_axes_ : 0));
  }
  fused.primitive = std::move(loop);
  return fused;
}

}  // namespace sluice::compiler
