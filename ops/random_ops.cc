// The ops that draw random numbers. Uniform and normal ones are TensorFlow's for the same seeds.
#include <cmath>
#include <cstdint>
#include <functional>
#include <numbers>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"
#include "sluice/ops/sorted_search.h"

namespace sluice::ir {
namespace {

constexpr std::int64_t kWordSpan = std::int64_t{1} << 32U;

// Gives the generator's state, as the random primitive takes it, for a draw of so many numbers.
using Source = std::function<Value(Size count)>;
using Distribution = Value (*)(const Source& source, DType dtype, Size count);

Value Philox(const Value& state, DType dtype, Size count) {
  return state.builder->Emit(prim::Random{}, {Dense(state)}, {{dtype, {count}}})[0];
}

Value Column(const Value& pairs, int column) {
  return Narrow(Reshape(pairs, {FloorDiv(pairs.count(), 2), 2}), 1, column, 1);
}

// Each pair of words as a uint64, the low one first.
Value Paired(const Value& words) {
  const Value wide = Cast(words, DType::kUint64);
  return RemoveAxis(Column(wide, 0) + Column(wide, 1) * kWordSpan, 1);
}

Value Joined(const Value& key, const Value& counter) {
  return Assemble({3}, {{Cast(key, DType::kInt64), {0}}, {Cast(counter, DType::kInt64), {1}}});
}

DType AtLeastFloat32(DType dtype) { return dtype == DType::kFloat64 ? dtype : DType::kFloat32; }

Value Uniform(const Source& source, DType dtype, Size count) {
  if (!kHalves.contains(dtype)) return Philox(source(count), dtype, count);
  // Rounding a float32 could give 1.
  const int steps = dtype == DType::kFloat16 ? 1024 : 128;
  return Cast(Philox(source(count), DType::kUint32, count) & (steps - 1), DType::kFloat32) / steps;
}

// By the Box-Muller transform.
Value Normal(const Source& source, DType dtype, Size count) {
  const Size pairs = CeilDiv(count, 2);
  const Value uniform = Philox(source(count), AtLeastFloat32(dtype), 2 * pairs);
  const Value radius = Sqrt(-2 * Log(Max(Column(uniform, 0), 1e-7)));
  const Value angle = 2 * std::numbers::pi * Column(uniform, 1);
  const Value both = Assemble({pairs, 2}, {{radius * Apply(ScalarOp::kSin, {angle}), {0, 0}},
                                           {radius * Apply(ScalarOp::kCos, {angle}), {0, 1}}});
  return Narrow(Reshape(both, {2 * pairs}), 0, 0, count);
}

// Inverts the distribution function by Newton's method, which unlike rejection has a fixed cost.
Value Truncated(const Source& source, DType dtype, Size count) {
  const Value uniform = Philox(source(count), AtLeastFloat32(dtype), count);
  const Value target = (2 * uniform - 1) * std::erf(std::numbers::sqrt2);
  const Value guess = Sqrt(-std::numbers::pi / 4 * Apply(ScalarOp::kLog1p, {-target * target}));
  Value root = Select(target < 0, -guess, guess);
  for (int step = 0; step < (dtype == DType::kFloat64 ? 4 : 2); ++step) {
    const Value miss = Apply(ScalarOp::kErf, {root}) - target;
    root = root - miss * Exp(root * root) * (0.5 / std::numbers::inv_sqrtpi);
  }
  return Max(Min(root * std::numbers::sqrt2, 2), -2);
}

Value UniformIntegers(const Source& source, const Sizes& shape, const Value& min,
                      const Value& max) {
  const Size count = Product(shape);
  Builder& builder = *min.builder;
  builder.Check((min < max) | builder.FromSizes(DType::kBool, {}, {Equal(count, 0)}),
                "the minimum, {}, must be below the maximum, {}", {min, max});
  const Value state = source(count);
  const Value bits = min.dtype() == DType::kInt32
                         ? Philox(state, DType::kUint32, count)
                         : Paired(Philox(state, DType::kUint32, 2 * count));
  return Reshape(min + Cast(bits % Cast(max - min, bits.dtype()), min.dtype()), shape);
}

// ---- Where the state comes from.

Tensor InitialState(const Node& node) {
  auto key = node.attr<std::int64_t>("seed");
  auto stream = node.attr<std::int64_t>("seed2");
  if (key == 0 && stream == 0) {
    std::random_device entropy;
    std::uniform_int_distribution<std::int64_t> any;
    key = any(entropy);
    stream = any(entropy);
  }
  return std::vector<std::int64_t>{key, 0, stream};
}

// The node's own counter, which moves on by as much as TensorFlow's does.
Source Counter(Expansion& op) {
  return [&op](Size count) {
    if (!op.has_environment()) return op.builder().Parameter({DType::kInt64, {3}});
    Environment& environment = op.environment();
    const Value handle = environment.Handle(op.node());
    Value state = environment.ReadLatest(handle);
    environment.Write(handle,
                      state + op.builder().FromSizes(DType::kInt64, {3}, {0, count * 256, 0}));
    return state;
  };
}

Value Vector(const Value& x, std::int64_t count, std::string_view what) {
  x.builder->Require(Equal(x.size(0), count),
                     internal::Message(what, " must have shape (", count, "), not {}"),
                     {x.shape()});
  return WithSize(x, 0, count);
}

// The key and the counter that a pair of seeds is scrambled into.
Values Scrambled(const Value& seeds) {
  const Value key = seeds.builder->Constant({std::int64_t{0x02461E293EC8F720}});
  const Value mixed = Paired(Philox(Joined(key, Vector(seeds, 2, "the seed")), DType::kUint32, 4));
  const Value zero = seeds.builder->Constant({std::uint64_t{0}});
  return {Narrow(mixed, 0, 0, 1), Assemble({2}, {{zero, {0}}, {Narrow(mixed, 0, 1, 1), {1}}})};
}

Source Seeds(Expansion& op) {
  return [parts = Scrambled(op.input(1))](Size) { return Joined(parts[0], parts[1]); };
}

Source KeyAndCounter(Expansion& op) {
  constexpr int kPhilox = 1;
  constexpr int kAutomatic = 3;
  const Value& algorithm = op.input(3);
  op.builder().Check(Equal(algorithm, kPhilox) | Equal(algorithm, kAutomatic),
                     "algorithm {} is not Philox", {algorithm});
  return [&op](Size) {
    return Joined(Vector(op.input(1), 1, "the key"), Vector(op.input(2), 2, "the counter"));
  };
}

// ---- The ops.

Values ExpandShuffle(Expansion& op) {
  const Value& x = op.input(0);
  if (x.rank() == 0) return {x};
  const Sizes row = {1, x.size(0)};
  const Value keys = Reshape(Uniform(Counter(op), DType::kFloat64, x.size(0)), row);
  const Value order = op.builder().Emit(prim::Sort{false}, {keys}, {{DType::kInt64, row}})[0];
  return {GatherAlong(x, RemoveAxis(order, 0), 0)};
}

// A draw is the number of running sums that a uniform point lies beyond.
Values ExpandMultinomial(Expansion& op) {
  // For up to this many draws, a pass over the sums for each costs less than a search.
  constexpr int kFewDraws = 16;
  const Value logits = Cast(op.input(0), DType::kFloat64);
  const Size rows = logits.size(0);
  const Size classes = logits.size(1);
  const Size count = ShapeFrom(op.input(1))[0];
  op.builder().Require(Less(0, classes), "there must be at least one class");
  const Sizes shape = {rows, classes, 1};
  const Value weights = Dense(Reshape(Exp(logits - Reduce(ScalarOp::kMax, logits, {1})), shape));
  const Value sums =
      op.builder().Emit(prim::Scan{ScalarOp::kAdd}, {weights}, {{DType::kFloat64, shape}})[0];
  const Value uniform = Uniform(Counter(op), DType::kFloat64, rows * count);
  const Value points = Reshape(uniform, {rows, 1, count}) * Narrow(sums, 1, classes - 1, 1);
  const auto dtype = op.attr<DType>("output_dtype");
  if (count.max() <= kFewDraws)
    return {RemoveAxis(Reduce(ScalarOp::kAdd, Cast(sums <= points, dtype), {1}), 1)};
  const Value flat = RemoveAxis(points, 1);
  const Value passed = SearchSorted(RemoveAxis(sums, 2), flat, /*after_equals=*/true);
  // NaN lies beyond no sum.
  return {Cast(Select(Equal(flat, flat), passed, 0), dtype)};
}

OpDef Stateless(OpDef op) {
  op.gradient = ZeroGradient;
  return op;
}

OpDef Stateful(OpDef op) {
  op.attrs.insert(op.attrs.end(), {{"seed", 0}, {"seed2", 0}});
  op.initial_state = InitialState;
  if (op.no_gradient.empty()) op.gradient = ZeroGradient;
  return op;
}

// Each distribution has an op with a counter, one that takes seeds, and one that takes a state.
struct Family {
  const char* stateful;
  const char* stateless;
  // Null for integers in a range.
  Distribution distribution;
};

OpDef Drawing(std::string name, std::vector<ArgDef> inputs, const char* dtype_attr,
              Source (*source)(Expansion&), Distribution distribution) {
  OpDef op{
      .name = std::move(name),
      .inputs = std::move(inputs),
      .outputs = {internal::Message("output: ", dtype_attr).c_str()},
  };
  op.attrs.emplace_back(op.inputs[0].dtype_attr, kIndices);
  if (distribution != nullptr) {
    op.attrs.emplace_back(dtype_attr, kFloats, DType::kFloat32);
  } else {
    op.attrs.emplace_back(dtype_attr, kIndices);
    for (const char* bound : {"minval: ", "maxval: "}) {
      op.inputs.emplace_back(internal::Message(bound, dtype_attr, " rank 0").c_str());
    }
  }
  op.expand = [=](Expansion& op) -> Values {
    const Sizes shape = ShapeFrom(op.input(0));
    if (distribution == nullptr) {
      return {UniformIntegers(source(op), shape, op.inputs().end()[-2], op.inputs().back())};
    }
    const auto dtype = op.attr<DType>(dtype_attr);
    return {Reshape(Cast(distribution(source(op), dtype, Product(shape)), dtype), shape)};
  };
  return op;
}

std::vector<OpDef> Ops() {
  std::vector<OpDef> ops = {
      Stateful({.name = "RandomShuffle",
                .inputs = {"value: T"},
                .outputs = {"output: T"},
                .attrs = {{"T", kTensorTypes}},
                .expand = ExpandShuffle,
                .no_gradient = "it forgets its order, so shuffle indices and gather with them"}),
      Stateful({.name = "Multinomial",
                .inputs = {"logits: T rank 2", "num_samples: int32 rank 0"},
                .outputs = {"output: output_dtype rank 2"},
                .attrs = {{"T", kReals}, {"output_dtype", kIndices, DType::kInt64}},
                .expand = ExpandMultinomial}),
      Stateless({.name = "StatelessRandomGetKeyCounter",
                 .inputs = {"seed: Tseed rank 1"},
                 .outputs = {"key: uint64", "counter: uint64"},
                 .attrs = {{"Tseed", kIndices, DType::kInt64}},
                 .expand = [](Expansion& op) { return Scrambled(op.input(0)); }}),
      Stateless({.name = "StatelessRandomGetAlg",
                 .outputs = {"alg: int32"},
                 .expand = [](Expansion& op) -> Values { return {op.builder().Constant(1)}; }}),
  };
  for (const auto& [stateful, stateless, distribution] : {
           Family{"RandomUniform", "StatelessRandomUniform", Uniform},
           Family{"RandomUniformInt", "StatelessRandomUniformInt", nullptr},
           Family{"RandomStandardNormal", "StatelessRandomNormal", Normal},
           Family{"TruncatedNormal", "StatelessTruncatedNormal", Truncated},
       }) {
    const char* dtype_attr = distribution != nullptr ? "dtype" : "Tout";
    ops.push_back(
        Stateful(Drawing(stateful, {"shape: T rank 1"}, dtype_attr, Counter, distribution)));
    ops.push_back(Stateless(Drawing(stateless, {"shape: T rank 1", "seed: Tseed rank 1"}, "dtype",
                                    Seeds, distribution)));
    ops.back().attrs.emplace_back("Tseed", kIndices, DType::kInt64);
    ops.push_back(Stateless(Drawing(std::string(stateless) + "V2",
                                    {"shape: Tshape rank 1", "key: uint64 rank 1",
                                     "counter: uint64 rank 1", "alg: int32 rank 0"},
                                    "dtype", KeyAndCounter, distribution)));
  }
  return ops;
}

const internal::Registration kOps(Ops());

}  // namespace
}  // namespace sluice::ir
