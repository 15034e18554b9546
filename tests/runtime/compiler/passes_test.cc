// What each pass does to a program, as text. A `%` marks a buffer and a `$` a constant.
#include "sluice/runtime/compiler/passes.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <functional>
#include <memory>
#include <vector>

#include "sluice/graph/graph_state.h"
#include "sluice/runtime/compiler/compile.h"
#include "sluice/runtime/cpu/cpu_device.h"
#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"

namespace sluice::compiler {
namespace {

class Passes {
 protected:
  // Expands the graph, with a zero of shape (5, 4) as x and as each variable.
  void Start(const Outputs& fetches, const std::vector<Operation>& targets = {}) {
    Request request{.feeds = {x.edge()}};
    for (const Output& fetch : fetches) request.fetches.push_back(fetch.edge());
    for (const Operation& target : targets) request.targets.push_back(&target.node());
    const Subgraph subgraph = Prune(g.state(), request);
    const Tensor value = Tensor::Zeros(DType::kFloat32, {5, 4});
    const std::vector<const Tensor*> arguments(1 + subgraph.variables.size(), &value);
    module = Expand(subgraph, Pattern(subgraph, arguments), {});
  }

  std::string Text() const { return '\n' + testing::Printed(module.program); }

  Graph g;
  Output x = Placeholder(g, DType::kFloat32, {-1, 4});
  std::unique_ptr<internal::Device> host = cpu::MakeDevice(1);
  Module module;
};

TEST_CASE_METHOD(Passes,
                 "Expansion turns shape arithmetic into sizes, and transposes into strides") {
  Start({Exp(Transpose(Reshape(x, Stack({ShapeOf(x)[0] * 2, 2}))))});
  std::erase_if(module.program.instructions, std::mem_fn(&ir::Instruction::is<ir::prim::Require>));
  RemoveDeadCode(module.program);
  CHECK(Text() == R"(
take %0 float32(s0, 4)
%10 float32(2*s0, 2) = exp %0
give %10[1, 2]
)");
}

TEST_CASE_METHOD(Passes, "MergeDuplicates") {
  Start({(x + 1) * (x + 1)});
  CHECK(Text() == R"(
take %0 float32(s0, 4)
%2 float32(s0, 4) = add %0, $1[0, 0]
%4 float32(s0, 4) = add %0, $3[0, 0]
%5 float32(s0, 4) = mul %4, %2
give %5
)");
  MergeDuplicates(module.program);
  CHECK(Text() == R"(
take %0 float32(s0, 4)
%2 float32(s0, 4) = add %0, $1[0, 0]
%5 float32(s0, 4) = mul %2, %2
give %5
)");
}

TEST_CASE_METHOD(Passes, "RecomputeCheapMaps") {
  const Output smooth = Tanh(x);
  const Output cheap = -smooth;
  const Output grown = Exp(cheap);
  Start({MatMul(grown, Tensor::Zeros(DType::kFloat32, {4, 4})) * cheap});
  RecomputeCheapMaps(module.program);
  RemoveDeadCode(module.program);
  CHECK(Text() == R"(
take %0 float32(s0, 4)
%1 float32(s0, 4) = tanh %0
%2 float32(s0, 4) = neg %1
%3 float32(s0, 4) = exp %2
%5 float32(s0, 4) = matmul %3, $4
%7 float32(s0, 4) = neg %1
%6 float32(s0, 4) = mul %5, %7
give %6
)");
}

TEST_CASE_METHOD(Passes, "MaskPooledGradients") {
  const Output bias = Constant(g, {1.F, 2.F});
  const Output biased = BiasAdd(Reshape(Tile(x[0], {4}), {2, 2, 2, 2}), bias);
  const Output pooled = MaxPool(Relu(biased));
  const auto slopes = Gradients(ReduceSum(Exp(pooled)), {biased, bias});
  Start({slopes[0].value(), slopes[1].value()});
  MergeDuplicates(module.program);
  MaskPooledGradients(module.program);
  RemoveDeadCode(module.program);
  CHECK(Text() == R"(
take %0 float32(s0, 4)
%6 float32(4, 4) = cast %0[0, 1]
%8 float32(2, 2, 2, 2) = add %6, $1[0, 0, 0, 1]
%10 float32(2, 2, 2, 2) = max %8, $9[0, 0, 0, 0]
%11 float32(2, 1, 1, 2) = pooling %10
%12 float32(2, 1, 1, 2) = exp %11
%17 float32(2, 1, 1, 2) = mul $15[0, 0, 0, 0], %12
%25 bool(2, 1, 1, 2) = less $9[0, 0, 0, 0], %11
%26 float32(2, 1, 1, 2) = select %25, %17, $9[0, 0, 0, 0]
%23 float32(2, 2, 2, 2) = pooling_gradient %26, %10
%24 float32(2) = reduce_add %26[1, 2]
give %23, %24
)");
}

TEST_CASE_METHOD(Passes, "ScatterRepeatedRows") {
  const Output rows = Reshape(BroadcastTo(ExpandDims(x[Slice{0, 2}], 1), {2, 3, 4}), {6, 4});
  Start({UnsortedSegmentSum(rows, {0, 1, 2, 2, 1, 1}, 3)});
  ScatterRepeatedRows(module.program);
  RemoveDeadCode(module.program);
  CHECK(Text() == R"(
take %0 float32(s0, 4)
%15 float32(3, 4) = cast $14[0, 0]
%16 float32(3, 4) = scatter_add %15, $8, %0
give %16
)");
}

TEST_CASE_METHOD(Passes, "RemoveDeadCode") {
  Start({-x}, {Exp(x)});
  CHECK(Text() == R"(
take %0 float32(s0, 4)
%1 float32(s0, 4) = exp %0
%2 float32(s0, 4) = neg %0
give %2
)");
  RemoveDeadCode(module.program);
  CHECK(Text() == R"(
take %0 float32(s0, 4)
%2 float32(s0, 4) = neg %0
give %2
)");
}

TEST_CASE_METHOD(Passes, "FoldConstants") {
  Start({x * Sqrt(Constant(g, 3.F) + 1)});
  CHECK(Text() == R"(
take %0 float32(s0, 4)
%3 float32() = add $1, $2
%4 float32() = sqrt %3
%5 float32(s0, 4) = mul %0, %4[0, 0]
give %5
)");
  FoldConstants(module.program, *host);
  CHECK(Text() == R"(
take %0 float32(s0, 4)
%5 float32(s0, 4) = mul %0, $4[0, 0]
give %5
)");
}

TEST_CASE_METHOD(Passes, "FuseEpilogues") {
  const Output weights = Constant(g, Tensor::Zeros(DType::kFloat32, {4, 4}));
  Start({Relu(MatMul(x, weights) * Tensor{1.F, 2.F, 3.F, 4.F} + 1 + x)});
  CHECK(Text() == R"(
take %0 float32(s0, 4)
%2 float32(s0, 4) = matmul %0, $1
%4 float32(s0, 4) = mul %2, $3[0, 1]
%6 float32(s0, 4) = add %4, $5[0, 0]
%7 float32(s0, 4) = add %6, %0
%9 float32(s0, 4) = max %7, $8[0, 0]
give %9
)");
  FuseEpilogues(module.program);
  FoldConstants(module.program, *host);
  CHECK(Text() == R"(
take %0 float32(s0, 4)
%9 float32(s0, 4) = matmul+bias+residual+max(0) %0, $10, $11, %0
give %9
)");
}

TEST_CASE_METHOD(Passes, "HoistProducts") {
  const Output weights = Constant(g, Tensor::Zeros(DType::kFloat32, {40, 64}));
  const Output sequence = Tile(ExpandDims(x, 1), {1, 1, 10});
  const auto layer = [&](const Output& steps) {
    return While([&](const Outputs& v) { return v[0] < steps; },
                 [&](const Outputs& v) {
                   return Outputs{v[0] + 1, v[1] + MatMul(Gather(sequence, v[0]), weights)};
                 },
                 {0, Zeros(g, DType::kFloat32, {1, 64})})[1];
  };
  const auto products_outside = [&](const Output& steps) {
    Start({layer(steps)});
    RemoveDeadCode(module.program);
    HoistProducts(module.program);
    return std::ranges::count_if(module.program.instructions,
                                 &ir::Instruction::is<ir::prim::Matmul>);
  };
  CHECK(products_outside(ShapeOf(x)[0]) == 1);
  // A loop that reads only a part of the sequence must not pay for all of it.
  CHECK(products_outside(Constant(g, 2)) == 0);
}

TEST_CASE_METHOD(Passes, "HoistProducts leaves a product whose sizes only the body checks") {
  const Output weights = Constant(g, Tensor::Zeros(DType::kFloat32, {40, 64}));
  const Output sequence = Tile(x, {1, 10});
  const Output steps = ShapeOf(x)[0] * ShapeOf(x)[0];
  Start({While([&](const Outputs& v) { return v[0] < steps; },
               [&](const Outputs& v) {
                 const Output entries = Reshape(sequence, Stack({steps, 1, 40}));
                 return Outputs{v[0] + 1, v[1] + MatMul(Gather(entries, v[0]), weights)};
               },
               {0, Zeros(g, DType::kFloat32, {1, 64})})[1]});
  RemoveDeadCode(module.program);
  HoistProducts(module.program);
  CHECK(std::ranges::none_of(module.program.instructions, &ir::Instruction::is<ir::prim::Matmul>));
}

TEST_CASE_METHOD(Passes, "IsolateResults") {
  const Output y = -x;
  Start({x, y, y});
  CHECK(Text() == R"(
take %0 float32(s0, 4)
%1 float32(s0, 4) = neg %0
give %0, %1, %1
)");
  IsolateResults(module.program);
  CHECK(Text() == R"(
take %0 float32(s0, 4)
%1 float32(s0, 4) = neg %0
%2 float32(s0, 4) = cast %0
%3 float32(s0, 4) = cast %1
give %2, %1, %3
)");
}

TEST_CASE_METHOD(Passes, "FuseLoops") {
  Start({Softmax(x * 2)});
  CHECK(Text() == R"(
take %0 float32(s0, 4)
%2 float32(s0, 4) = mul %0, $1[0, 0]
%3 float32(s0) = reduce_max %2
%4 float32(s0, 4) = sub %2, %3[1, 0]
%5 float32(s0, 4) = exp %4
%6 float32(s0) = reduce_add %5
%8 float32(s0, 1) = div $7[0, 0], %6
%9 float32(s0, 4) = mul %5, %8[1, 0]
give %9
)");
  FuseLoops(module.program);
  CHECK(Text() == R"(
take %0 float32(s0, 4)
%9 float32(s0, 4) = loop{mul reduce_max sub exp reduce_add div mul} %0, $1[0, 0], $7[0]
give %9
)");
}

TEST_CASE_METHOD(Passes, "UpdateInPlace") {
  const Variable v(Zeros(g, DType::kFloat32, {5, 4}));
  const Operation update = AddOp("AssignAddVariableOp", {v.handle(), Exp(v)});
  Start({ReduceSum(v)}, {update});
  FuseLoops(module.program);
  CHECK(Text() == R"(
take %0 float32(s0, 4), %1 float32(5, 4)
%3 float32(5, 4) = loop{exp add} %1
%5 float32() = loop{reduce_add} %1
give %5, %3
)");
  UpdateInPlace(module, 1);
  CHECK(Text() == R"(
take %0 float32(s0, 4), %1 float32(5, 4)
%5 float32() = loop{reduce_add} %1
%3 float32(5, 4) = loop{exp add} %1
give %5, %3
)");
  CHECK(module.updates[0].in_place);
}

}  // namespace
}  // namespace sluice::compiler
