#include "sluice/ops/sets.h"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

// Elements that are equal just where those of `x` are, in one of the dtypes that VisitKeys takes.
Value Keys(const Value& x) {
  if (x.dtype() == DType::kString) return x;
  return Cast(x, kFloats.contains(x.dtype()) ? DType::kFloat64 : DType::kInt64);
}

template <typename Visit>
std::vector<Tensor> VisitKeys(const Tensor& keys, Visit visit) {
  if (keys.dtype() == DType::kString) return visit(keys.values<std::string>());
  if (keys.dtype() == DType::kFloat64) return visit(keys.values<double>());
  return visit(keys.values<std::int64_t>());
}

// NaNs stay out of the tables, where they would all collide.
bool IsNan(double key) { return std::isnan(key); }
bool IsNan(const auto& /*key*/) { return false; }

// The position where each distinct key first appears, and for each key, which of those it is.
// `number(key, next)` gives the number that a key already has, or else gives it `next`.
template <typename Key, typename Number>
std::vector<Tensor> Numbered(std::span<const Key> keys, Number number) {
  std::vector<std::int64_t> firsts(keys.size());
  Tensor which = Tensor::Uninitialized(DType::kInt64, {std::ssize(keys)});
  const auto out = which.mutable_values<std::int64_t>();
  std::int64_t next = 0;
  for (std::int64_t i = 0; i < std::ssize(keys); ++i) {
    firsts[next] = i;
    out[i] = number(keys[i], next);
    next += out[i] == next ? 1 : 0;
  }
  firsts.resize(next);
  return {firsts, which};
}

template <typename Key>
std::vector<Tensor> Distinct(std::span<const Key> keys) {
  if constexpr (std::is_integral_v<Key>) {
    // Ids from a range that is not much longer than their list need no hashing.
    constexpr std::uint64_t kMostSlotsPerKey = 32;
    std::uint64_t largest = 0;
    for (const Key key : keys) largest = std::max(largest, static_cast<std::uint64_t>(key));
    if (largest < kMostSlotsPerKey * keys.size() && std::in_range<std::int32_t>(keys.size())) {
      std::vector<std::int32_t> successors(largest + 1);
      return Numbered(keys, [&](Key key, std::int64_t next) {
        if (successors[key] == 0) successors[key] = static_cast<std::int32_t>(next + 1);
        return successors[key] - 1;
      });
    }
  }
  absl::flat_hash_map<Key, std::int64_t> numbers(keys.size());
  return Numbered(keys, [&](const Key& key, std::int64_t next) {
    return IsNan(key) ? next : numbers.try_emplace(key, next).first->second;
  });
}

// The same for the rows of a tensor. Numbering the elements makes equal rows equal as bytes.
std::vector<Tensor> DistinctRows(std::span<const Tensor> inputs) {
  std::vector<Tensor> elements = VisitKeys(inputs[0], [](auto keys) { return Distinct(keys); });
  if (inputs[0].shape().rank() == 1) return elements;
  std::vector<std::string_view> rows(inputs[0].shape()[0]);
  const std::string_view bytes(static_cast<const char*>(elements[1].data()),
                               elements[1].num_bytes());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::size_t length = bytes.size() / rows.size();
    rows[i] = bytes.substr(i * length, length);
  }
  return Distinct<std::string_view>(rows);
}

// The axis of the second versions, which list one, or none for a vector.
int UniqueAxis(const Expansion& op) {
  const int rank = op.input(0).rank();
  const std::vector<int> axes =
      op.inputs().size() > 1 ? AxesFrom(op.input(1), rank) : std::vector<int>();
  if (axes.size() > 1 || (axes.empty() && rank != 1)) {
    throw internal::InvalidArgument("there must be one axis, or none for a vector");
  }
  return axes.empty() ? 0 : axes[0];
}

Values ExpandUnique(Expansion& op) {
  Builder& builder = op.builder();
  const Value& x = op.input(0);
  const int axis = UniqueAxis(op);
  const Value keys = Keys(MoveAxis(x, axis, 0));
  const Size count = builder.DataDependentSize();
  const Values found = builder.HostCall(
      {keys}, {{DType::kInt64, {count}}, {DType::kInt64, {x.size(axis)}}}, DistinctRows);
  const Value indices = Cast(found[1], op.attr<DType>("out_idx"));
  Values outputs = {GatherAlong(x, found[0], axis), indices};
  if (op.node().outputs.size() > 2) {
    const Value ones = BroadcastTo(builder.Scalar(indices.dtype(), 1), indices.shape());
    outputs.push_back(Scatter(ScalarOp::kAdd, ZerosOf(indices, {count}), indices, ones));
  }
  return outputs;
}

std::vector<Tensor> PositionsNotIn(std::span<const Tensor> inputs) {
  return VisitKeys(inputs[0], [&]<typename Key>(std::span<const Key> keys) -> std::vector<Tensor> {
    absl::flat_hash_set<Key> excluded;
    for (const Key& key : inputs[1].values<Key>()) {
      if (!IsNan(key)) excluded.insert(key);
    }
    std::vector<std::int64_t> kept;
    for (std::int64_t i = 0; i < std::ssize(keys); ++i) {
      if (!excluded.contains(keys[i])) kept.push_back(i);
    }
    return {kept};
  });
}

Values ExpandListDiff(Expansion& op) {
  const Values keys = {Keys(op.input(0)), Keys(op.input(1))};
  const Value kept = op.builder().HostCall(
      keys, {{DType::kInt64, {op.builder().DataDependentSize()}}}, PositionsNotIn)[0];
  return {GatherAlong(op.input(0), kept, 0), Cast(kept, op.attr<DType>("out_idx"))};
}

const AttrDef kKeyType("T", kReals | DType::kBool | DType::kString);
const AttrDef kIndexType("out_idx", kIndices, DType::kInt32);

OpDef UniqueOp(std::string name, std::vector<ArgDef> inputs, bool counts) {
  OpDef def{.name = std::move(name),
            .inputs = std::move(inputs),
            .outputs = {"y: T", "idx: out_idx"},
            .attrs = {kKeyType, kIndexType},
            .expand = ExpandUnique,
            .no_gradient = "the least change to a repeated element changes the result's shape"};
  if (def.inputs.size() > 1) def.attrs.emplace_back("Taxis", kIndices, DType::kInt64);
  if (counts) def.outputs.emplace_back("count: out_idx");
  return def;
}

const internal::Registration kOps({
    UniqueOp("Unique", {"x: T rank 1"}, /*counts=*/false),
    UniqueOp("UniqueWithCounts", {"x: T rank 1"}, /*counts=*/true),
    UniqueOp("UniqueV2", {"x: T", "axis: Taxis rank 1"}, /*counts=*/false),
    UniqueOp("UniqueWithCountsV2", {"x: T", "axis: Taxis rank 1"}, /*counts=*/true),
    {.name = "ListDiff",
     .inputs = {"x: T rank 1", "y: T rank 1"},
     .outputs = {"out: T", "idx: out_idx"},
     .attrs = {kKeyType, kIndexType},
     .expand = ExpandListDiff,
     .no_gradient = "the least change to a shared element changes the result's shape"},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

UniqueResult Unique(const Operand& x, std::string_view name) {
  const Operation unique = AddOp("UniqueWithCounts", {x}, {}, name);
  return {.values = unique.output(0), .indices = unique.output(1), .counts = unique.output(2)};
}

DifferenceResult ListDiff(const Operand& x, const Operand& y, std::string_view name) {
  const Operation difference = AddOp("ListDiff", {x, y}, {}, name);
  return {.values = difference.output(0), .indices = difference.output(1)};
}

}  // namespace sluice
