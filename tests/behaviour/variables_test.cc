// Creating, initializing and assigning variables.
#include <catch2/catch_test_macros.hpp>
#include <complex>
#include <string>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"
#include "sluice/tests/support/sessions.h"

namespace sluice {
namespace {

using testing::CheckFails;
using testing::Initialized;
using testing::Printed;

TEST_CASE("A variable has a value once its initializer has run") {
  const Graph g;
  const Variable y(Constant(g, 5, "x") * 3, {.name = "y"});
  std::vector<std::string> names;
  for (const Operation& operation : g.operations()) names.push_back(operation.name());
  CHECK(names == std::vector<std::string>{"x", "Const", "mul", "y", "y/Assign"});

  const Operation init = GlobalVariablesInitializer(g);
  CHECK(Printed(init) == R"(Operation("init", op=NoOp, inputs=[^y/Assign]))");
  const Session session(g);
  CheckFails([&] { session.Run(y); }, {"'y'", "not been initialized", "y/Assign"});
  session.Run(init);
  CHECK(session.Run(y) == Tensor(15));
  session.Run(y.Assign(1));
  session.Run(init);
  CHECK(session.Run(y) == Tensor(15));
}

TEST_CASE("Assignments last from run to run") {
  const Graph g;
  const Variable v(g, 5.0F);
  const Variable pair(g, {1, 2}, {.name = "pair"});
  const Session session = Initialized(g);
  CHECK(session.Run(v.Assign(10)) == Tensor(10.F));
  CHECK(session.Run(v.AssignAdd(2.5)) == Tensor(12.5F));
  CHECK(session.Run(v.AssignSub(1)) == Tensor(11.5F));
  CHECK(session.Run(v) == Tensor(11.5F));

  CHECK(session.Run(pair.Assign({2, 3})) == Tensor{2, 3});
  CheckFails([&] { pair.Assign({1, 2, 3}); }, {"'pair'", "(2)", "(3)"});
  const Output fed = Placeholder(g, DType::kInt32);
  CheckFails([&] { session.Run(pair.Assign(fed), {{fed, {1, 2, 3}}}); }, {"'pair'", "(2)", "(3)"});
  CHECK(session.Run(pair) == Tensor{2, 3});
}

template <typename T>
concept Assignable = requires(T target) { target.Assign(1); };
static_assert(Assignable<Variable> && !Assignable<Output>);

TEST_CASE("A variable takes its dtype from its initial value") {
  using namespace std::complex_literals;
  const Graph g;
  CHECK(Variable(g, 5.0F).dtype() == DType::kFloat32);
  CHECK(Variable(g, {1.F, 2.F, 3.F}).dtype() == DType::kFloat32);
  CHECK(Variable(g, {{1, 2}, {3, 4}}).dtype() == DType::kInt32);
  CHECK(Variable(g, {true, false}).dtype() == DType::kBool);
  CHECK(Variable(g, {1. + 2i, 3. + 4i}).dtype() == DType::kComplex128);
  CHECK(Variable(Zeros(g, DType::kInt64, {2})).dtype() == DType::kInt64);
  CHECK(Variable(g, Tensor::Zeros(DType::kUint8, {2})).dtype() == DType::kUint8);
  CHECK(Variable(g, std::vector{1.0, 2.0}).dtype() == DType::kFloat64);
  const Variable given(g, {1, 2}, {.name = "given", .dtype = DType::kFloat64});
  CHECK(Printed(given) == R"(Variable("given", shape=(2), dtype=float64, trainable=true))");
  CHECK(Initialized(g).Run(given) == Tensor{1.0, 2.0});
}

TEST_CASE("A variable made from another is its own") {
  const Graph g;
  const Variable a(g, {1, 2}, {.name = "tensor"});
  const Variable b(a.Read());
  const Variable c(a + 2, {.name = "tensor"});
  const Session session = Initialized(g);
  CHECK(std::vector{a.name(), b.name(), c.name(), Variable(g, 0).name()} ==
        std::vector<std::string>{"tensor", "Variable", "tensor_1", "Variable_1"});
  CHECK(session.Run(c) == Tensor{3, 4});
  session.Run(b.Assign({3, 4}));
  CHECK(session.Run(a) == Tensor{1, 2});
  session.Run({a.AssignAdd({10, 10}), b.AssignSub({1, 1})});
  CHECK(session.Run({a, b}) == std::vector<Tensor>{{11, 12}, {2, 3}});
}

TEST_CASE("A variable serves as a tensor") {
  const Graph g;
  const Variable m(g, {{1, 2}, {3, 4}});
  const Variable n(g, {{5, 6}, {7, 8}});
  const Variable five(g, 5.F);
  const Variable row(g, {1.F, 2.F, 3.F});
  const Session session = Initialized(g);
  CHECK(session.Run(Output(m)) == Tensor{{1, 2}, {3, 4}});
  CHECK(session.Run(ArgMax(m)) == Tensor{1L, 1L});
  CHECK(session.Run(Reshape(m, {1, 4})) == Tensor{1, 2, 3, 4}.Reshaped({1, 4}));
  CHECK(session.Run(Reshape(m, {4})) == Tensor{1, 2, 3, 4});
  CHECK(session.Run(ExpandDims(m, 0)).shape() == Shape{1, 2, 2});
  CHECK(session.Run(Concat({m, n}, 0)) == Tensor{{1, 2}, {3, 4}, {5, 6}, {7, 8}});
  CHECK(session.Run(Stack({m, n})).shape() == Shape{2, 2, 2});
  CHECK(m.shape() == Shape{2, 2});
  CHECK(session.Run(five * 2 + row.Read()[0]) == Tensor(11.F));
}

}  // namespace
}  // namespace sluice
