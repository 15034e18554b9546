// What each pass does to a program, as text. A `%` marks a buffer and a `$` a constant.
#include "sluice/runtime/compiler/passes.h"

#include <catch2/catch_test_macros.hpp>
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

TEST_CASE_METHOD(Passes, "Expansion turns shape arithmetic into sizes, and transposes into strides") {
  Start({Exp(Transpose(Reshape(x, Stack({ShapeOf(x)[0] * 2, 2}))))});
  RemoveDeadCode(module.program);
  CHECK(Text() == R"(@1)");
}

TEST_CASE_METHOD(Passes, "MergeDuplicates") {
  Start({(x + 1) * (x + 1)});
  CHECK(Text() == R"(@2)");
  MergeDuplicates(module.program);
  CHECK(Text() == R"(@3)");
}

TEST_CASE_METHOD(Passes, "RemoveDeadCode") {
  Start({-x}, {Exp(x)});
  CHECK(Text() == R"(@4)");
  RemoveDeadCode(module.program);
  CHECK(Text() == R"(@5)");
}

TEST_CASE_METHOD(Passes, "FoldConstants") {
  Start({x * Sqrt(Constant(g, 3.F) + 1)});
  CHECK(Text() == R"(@6)");
  FoldConstants(module.program, *host);
  CHECK(Text() == R"(@7)");
}

TEST_CASE_METHOD(Passes, "FuseEpilogues") {
  const Output weights = Constant(g, Tensor::Zeros(DType::kFloat32, {4, 4}));
  Start({Relu(MatMul(x, weights) * Tensor{1.F, 2.F, 3.F, 4.F} + 1 + x)});
  CHECK(Text() == R"(@8)");
  FuseEpilogues(module.program);
  FoldConstants(module.program, *host);
  CHECK(Text() == R"(@9)");
}

TEST_CASE_METHOD(Passes, "IsolateResults") {
  const Output y = -x;
  Start({x, y, y});
  CHECK(Text() == R"(@10)");
  IsolateResults(module.program);
  CHECK(Text() == R"(@11)");
}

TEST_CASE_METHOD(Passes, "FuseLoops") {
  Start({Softmax(x * 2)});
  CHECK(Text() == R"(@12)");
  FuseLoops(module.program);
  CHECK(Text() == R"(@13)");
}

TEST_CASE_METHOD(Passes, "UpdateInPlace") {
  const Variable v(Zeros(g, DType::kFloat32, {5, 4}));
  const Operation update = AddOp("AssignAddVariableOp", {v.handle(), Exp(v)});
  Start({ReduceSum(v)}, {update});
  FuseLoops(module.program);
  CHECK(Text() == R"(@14)");
  UpdateInPlace(module, 1);
  CHECK(Text() == R"(@15)");
  CHECK(module.updates[0].in_place);
}

}  // namespace
}  // namespace sluice::compiler
