#include "sluice/runtime/compiler/pattern.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"

namespace sluice::compiler {
namespace {

constexpr std::int64_t kSmallestSymbolic = 2;
// Each one can double the number of plans.
constexpr int kMostFlags = 3;

void RequireFit(const Edge& edge, const Tensor& value) {
  const TensorType& type = edge.type();
  if (value.ragged_rank() > 0) {
    throw edge.node->Blame(internal::InvalidArgument("it is dense, but was fed a ragged tensor"));
  }
  const bool dtype_fits = type.dtype == value.dtype() || type.dtype == DType::kUnknown;
  if (dtype_fits && type.shape.IsCompatibleWith(value.shape())) return;
  throw edge.node->Blame(internal::InvalidArgument(
      "it was fed a tensor of dtype ", value.dtype(), " and shape ", value.shape(),
      ", but needs dtype ", type.dtype, " and shape ", type.shape));
}

// Another graph's Session may have put the value in a shared store.
void RequireHeld(const Node& declaration, const Tensor& value) {
  const DType declared = Edge{&declaration}.type().held_dtype;
  if (declared == DType::kUnknown || declared == value.dtype()) return;
  throw declaration.Blame(internal::InvalidArgument(
      "it is ", declared, ", but the variable store holds ", value.dtype(), " under its name"));
}

}  // namespace

Pattern::Pattern(const Subgraph& subgraph, Arguments arguments) : slots_(arguments.size()) {
  const std::vector<Edge>& feeds = subgraph.request.feeds;
  std::vector<std::int64_t> symbols;
  int flags = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i] == nullptr) continue;
    const Edge edge =
        i < feeds.size() ? feeds[i] : Edge{subgraph.variables[i - feeds.size()].declaration};
    i < feeds.size() ? RequireFit(edge, *arguments[i]) : RequireHeld(*edge.node, *arguments[i]);

    const Shape& shape = arguments[i]->shape();
    const bool is_hidden = i >= feeds.size() && edge.node->def->initial_state;
    const Shape& declared = is_hidden ? shape : edge.type().shape;
    Slot& slot = slots_[i];
    slot.dtype = arguments[i]->dtype();
    slot.space = arguments[i]->space();
    slot.is_flag = i < feeds.size() && slot.dtype == DType::kBool && shape.rank() == 0 &&
                   slot.space == nullptr && flags++ < kMostFlags;
    if (slot.is_flag) slot.fixed = arguments[i]->Clone();
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const std::int64_t size = shape[axis];
      if (size < kSmallestSymbolic || (declared.rank() == shape.rank() && declared[axis] == size)) {
        slot.dims.push_back(size);
        continue;
      }
      std::int64_t symbol = 0;
      while (symbol < std::ssize(symbols) &&
             (symbols[symbol] != size || std::ranges::count(slot.dims, ~symbol) > 0)) {
        ++symbol;
      }
      if (symbol == std::ssize(symbols)) symbols.push_back(size);
      slot.dims.push_back(~symbol);
    }
  }
}

bool Pattern::Match(Arguments arguments, std::vector<std::int64_t>& symbols) const {
  symbols.clear();
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    if (slot.dtype != (arguments[i] == nullptr ? DType::kUnknown : arguments[i]->dtype())) {
      return false;
    }
    if (arguments[i] == nullptr) continue;
    const auto dims = arguments[i]->shape().dims();
    if (dims.size() != slot.dims.size() || arguments[i]->space() != slot.space) return false;
    if (slot.is_flag && slot.fixed != *arguments[i]) return false;
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      const std::int64_t dim = slot.dims[axis];
      if (~dim == std::ssize(symbols)) {
        if (dims[axis] < kSmallestSymbolic) return false;
        symbols.push_back(dims[axis]);
      } else if (dims[axis] != (dim < 0 ? symbols[~dim] : dim)) {
        return false;
      }
    }
  }
  return true;
}

std::vector<std::optional<ir::Type>> Pattern::Types(ir::SizeTable& table) const {
  ir::Sizes symbols;
  std::vector<std::optional<ir::Type>> types;
  types.reserve(slots_.size());
  for (const Slot& slot : slots_) {
    ir::Type type{.dtype = slot.dtype};
    for (const std::int64_t dim : slot.dims) {
      if (~dim == std::ssize(symbols)) symbols.push_back(table.NewSymbol(kSmallestSymbolic));
      type.shape.push_back(dim < 0 ? symbols[~dim] : dim);
    }
    types.push_back(slot.dtype == DType::kUnknown ? std::nullopt : std::optional(type));
  }
  return types;
}

std::vector<const internal::MemorySpace*> Pattern::Spaces() const {
  std::vector<const internal::MemorySpace*> spaces;
  for (const Slot& slot : slots_) spaces.push_back(slot.space);
  return spaces;
}

}  // namespace sluice::compiler
