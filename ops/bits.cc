#include "sluice/ops/bits.h"

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

int WidthOf(const Value& x) { return static_cast<int>(8 * SizeOf(x.dtype())); }

// The bits of `x`, with its sign repeated above them.
Value Bits(const Value& x) { return Cast(x, WidthOf(x) == 64 ? DType::kUint64 : DType::kUint32); }

// `shift` gets the bits of input 0, and 2 to the power of input 1.
OpDef Shift(std::string name, Value (*shift)(const Value& x, const Value& factor)) {
  return {.name = std::move(name),
          .inputs = {"x: T", "y: T"},
          .outputs = {"z: T"},
          .attrs = {{"T", kIntegers}},
          .expand = [shift](Expansion& op) -> Values {
            const Value& x = op.input(0);
            const Value count = Bits(Min(Max(op.input(1), 0), WidthOf(x) - 1));
            Value factor = (count & 1) + 1;
            for (int bit = 2; bit < WidthOf(x); bit *= 2)
              factor = Select(Equal(count & bit, 0), factor, factor * (1ULL << bit));
            return {Cast(shift(x, factor), x.dtype())};
          },
          .gradient = ZeroGradient,
          .is_elementwise = true};
}

// Ones come in from the left of a negative number, as zeros do for its complement.
Value ShiftedRight(const Value& x, const Value& factor) {
  return Select(x < 0, !((!Bits(x)) / factor), Bits(x) / factor);
}

// Adds up neighbouring fields of 1, 2 and 4 bits, and then the bytes.
Values ExpandPopulationCount(Expansion& op) {
  constexpr std::uint64_t kAll = std::numeric_limits<std::uint64_t>::max();
  Value fields = Cast(op.input(0), DType::kUint64) & (kAll >> (64 - WidthOf(op.input(0))));
  for (const int base : {2, 4, 16}) {
    const std::uint64_t mask = kAll / (base + 1);
    fields = (fields & mask) + ((fields / base) & mask);
  }
  return {Cast(fields % 255, DType::kUint8)};
}

// No primitive sees one memory as two dtypes, so this runs on the host.
Values ExpandBitcast(Expansion& op) {
  const Value& x = op.input(0);
  const DType dtype = op.attr<DType>("type");
  const auto from = static_cast<std::int64_t>(SizeOf(x.dtype()));
  const auto to = static_cast<std::int64_t>(SizeOf(dtype));
  if (from == to && kIntegers.contains(x.dtype()) && kIntegers.contains(dtype))
    return {Cast(x, dtype)};
  Sizes shape = x.shape();
  if (from > to) shape.emplace_back(from / to);
  if (from < to) {
    op.builder().Require(x.rank() == 0 ? 0 : Equal(x.size(-1), to / from),
                         "the last axis of shape {} must have size {}",
                         {x.shape(), Size(to / from)});
    shape.pop_back();
  }
  const auto copy = [dtype, to](std::span<const Tensor> inputs) -> std::vector<Tensor> {
    return {Tensor::Borrow(dtype, {static_cast<std::int64_t>(inputs[0].num_bytes()) / to},
                           inputs[0].data())
                .Clone()};
  };
  return {Reshape(op.builder().HostCall({x}, {{dtype, {Product(shape)}}}, copy)[0], shape)};
}

const internal::Registration kOps({
    Shift("LeftShift", [](const Value& x, const Value& factor) { return Bits(x) * factor; }),
    Shift("RightShift", ShiftedRight),
    {.name = "PopulationCount",
     .inputs = {"x: T"},
     .outputs = {"y: uint8"},
     .attrs = {{"T", kIntegers}},
     .expand = ExpandPopulationCount,
     .gradient = ZeroGradient,
     .is_elementwise = true},
    {.name = "Bitcast",
     .inputs = {"input: T"},
     .outputs = {"output: type"},
     .attrs = {{"T", kNumbers}, {"type", kNumbers}},
     .expand = ExpandBitcast,
     .no_gradient = "the result does not vary smoothly with the input"},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output LeftShift(const Operand& x, const Operand& count, std::string_view name) {
  return AddOp("LeftShift", {x, count}, {}, name).output();
}

Output RightShift(const Operand& x, const Operand& count, std::string_view name) {
  return AddOp("RightShift", {x, count}, {}, name).output();
}

Output PopulationCount(const Operand& x, std::string_view name) {
  return AddOp("PopulationCount", {x}, {}, name).output();
}

Output Bitcast(const Operand& x, DType dtype, std::string_view name) {
  return AddOp("Bitcast", {x}, {{"type", dtype}}, name).output();
}

}  // namespace sluice
